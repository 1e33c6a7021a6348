"""Measures how often the ranking of lanes puts a correct one first."""
