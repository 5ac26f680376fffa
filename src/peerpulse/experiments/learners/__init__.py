"""The scikit-learn classifiers that scikit-learn itself does not have."""
