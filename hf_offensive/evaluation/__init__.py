"""Metrics, calibration, audits and their reports."""
