"""The journal, trial tables, and other tools' files."""
