"""scikit-learn estimators that know nothing of files or maps. In `y`, 1 is a landslide and 0 is unlabelled."""
