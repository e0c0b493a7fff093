"""Pictures for `limen preview`. Each module is named after a stimulus's `device`, and has

`render(stimulus: Stimulus, value: float, settings: PresenterSettings, out: Path) -> None`
"""
