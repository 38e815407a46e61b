"""Sizes, grey levels, resampling and filters of pictures, whatever they show."""
