"""The first day on which MAPIE's confidence sequence says that recall has fallen, for each stream in a file."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from mapie.exchangeability_testing import RiskMonitoring

REFERENCE = 30


def first_alarm(day, is_found):
    """The rows are the positives. All days go in at once, since each update works the whole history out again."""
    is_later, ones = day >= REFERENCE, np.ones(len(day), int)
    monitor = RiskMonitoring("recall", tolerance=0, warn=False)
    monitor.compute_threshold(ones[~is_later], is_found[~is_later])
    monitor.update(ones[is_later], is_found[is_later])
    ends_day = np.diff(day[is_later], append=-1) != 0
    is_over = monitor.online_risk_lower_bound_sequence_history > monitor.threshold
    alarms = day[is_later][ends_day & is_over]
    return int(alarms[0]) if len(alarms) else None


streams = pickle.loads(Path(sys.argv[1]).read_bytes())
print(json.dumps([first_alarm(np.array(day), np.array(found)) for day, found in streams]))
