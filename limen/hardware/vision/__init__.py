"""Gratings and dots on a screen: geometry, images, frame timing and answers."""
