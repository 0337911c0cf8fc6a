"""One module for each job. `job = "NAME"` in a pipeline file selects `NAME.py`, which defines:

Settings
    A dataclass. A field that is itself a dataclass is a TOML table, and a field without a default
    is required. Annotations give the types that `shapefilter.pipeline.values` checks.
STAGES
    A dict from stage name to estimator class. The parameters and annotations of `__init__` give
    the stage's keys. No stage shares its name with a field of `Settings`.
run(settings: Settings, pipeline: sklearn.pipeline.Pipeline) -> Result
    The pipeline is unfitted, and its steps bear the stages' names, in the file's order. Files are
    written through `Output`. Nothing is printed to standard output.
ORDER, REQUIRED, IMPLIED (all optional)
    Tuples of stage names: those that must keep this order, those that must be present, and those
    that run first, with their defaults if the file leaves them out.

A module whose name starts with an underscore is not a job.
"""
