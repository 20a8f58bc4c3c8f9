"""Mapping units. Cells, polygons and a table's rows each give a `Sample`, batches to score, and files."""
