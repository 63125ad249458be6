"""Drives the detector, and simpler rules, with simulated bots."""
