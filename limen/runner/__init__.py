"""The trial loop, online fits and simulated studies."""
