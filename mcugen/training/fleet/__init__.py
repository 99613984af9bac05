"""Fleets: the pilot run that describes a product, and the calibration of each unit at the end of the line."""
