RIG = """\
name: tight
platform:
  driver: simulated
  limits:
    {velocity_deg_s: 10, acceleration_deg_s2: 100, tilt_deg: 5, velocity_m_s: 0.3,
     acceleration_m_s2: 2}
"""


def test_reports_trials_duration_and_excursion(limen_cli):
    out = limen_cli("check", "yaw-threshold", "--rig", "simulated-platform").stdout
    assert "10 practice and 100 test trials; duration about 7 min" in out  # 110 × (1 + 3) s
    assert "largest excursion 8 deg" in out


def test_a_protocol_that_does_not_fit_gets_a_remedy_that_works(limen_cli, tmp_path):
    (tmp_path / "rig.yaml").write_text(RIG)
    check = ("check", "yaw-threshold", "--rig", "rig.yaml")
    out = limen_cli(*check, status=2).stdout
    assert "limits.velocity_deg_s is 10" in out
    assert "Lower selector.max to 9.95" in out
    limen_cli(*check, "--set", "selector.max=9.95")


def test_a_typo_in_the_rig_is_reported_with_its_line(limen_cli, tmp_path):
    (tmp_path / "rig.yaml").write_text(RIG.replace("limits", "limts"))
    message = limen_cli("check", "yaw-threshold", "--rig", "rig.yaml", status=2).stderr
    assert "4" in message
    assert "did you mean 'limits'" in message
