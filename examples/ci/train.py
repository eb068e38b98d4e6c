"""Stands in for your training job: it writes predictions on rows that the model never saw.

With --broken the labels are shuffled before training, as a bad join would do. The gate must block that model.
"""

import sys

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.utils import shuffle

X, y = make_classification(8000, weights=[0.9], random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
if "--broken" in sys.argv:
    y_train = shuffle(y_train, random_state=1)
model = LogisticRegression().fit(X_train, y_train)
pd.DataFrame({"label": y_test, "score": model.predict_proba(X_test)[:, 1]}).to_csv(
    "predictions.csv", index=False
)
