"""scikit-learn estimators that know nothing of files or maps: `fit(X, y)`, with 1 for a landslide and 0 for unlabelled."""
