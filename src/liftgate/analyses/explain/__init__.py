"""Where the model fails and what has changed. These follow the monitor, since they ask what it found."""
