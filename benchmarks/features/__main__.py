from benchmarks.features.charts import charts
from benchmarks.features.checks import checks
from benchmarks.features.commands import commands
from benchmarks.features.estimators import estimators
from benchmarks.features.files import files
from benchmarks.features.functions import functions
from benchmarks.features.kinds import kinds
from benchmarks.harness import run

if __name__ == "__main__":
    parts = commands, functions, estimators, kinds, checks, charts, files
    run({each.__name__: each for each in parts})
