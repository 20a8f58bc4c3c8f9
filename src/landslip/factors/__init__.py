"""Conditioning factors. Each can be read for any window of the grid, whatever it is made from."""
