"""Times the package, and prints a record."""

import json
import random
import time

import sorter

numbers = random.Random(0).sample(range(10**6), 200_000)
started = time.process_time()
sorter.smallest(numbers)
print(
    json.dumps(
        {"case": "smallest", "time_ms": round((time.process_time() - started) * 1e3, 3)}
    )
)
