"""One self-contained HTML page about a session, a subject or a group."""
