"""Names that several layers share. It imports nothing heavy."""

from dataclasses import dataclass

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TRANSLATION_TEACHER = "sentence-transformers/LaBSE"
PRIVATE_SOURCE = "a private source"
"""What a model records in place of the name of a user's file, since the model may be published."""
TRACKS = {
    "1": "ar-ar",
    "2": "ar-en",
    "3": "es-es",
    "4a": "es-en",
    "4b": "es-en",
    "5": "en-en",
    "6": "tr-en",
}
"""Of SemEval-2017 task 1."""


@dataclass(frozen=True)
class HubSet:
    """What differs from one STS data set to the next."""

    label: str = "score"
    top: float = 5
    dev: str = "validation"
    config: str | None = None


HUB_SETS = {
    "sentence-transformers/stsb": HubSet(top=1),
    "mteb/stsbenchmark-sts": HubSet(),
    "nyu-mll/glue": HubSet(label="label", config="stsb"),
    "PhilipMay/stsb_multi_mt": HubSet(label="similarity_score", dev="dev", config="en"),
    "mteb/sts17-crosslingual-sts": HubSet(config="en-en"),
    **{f"mteb/sts{year}-sts": HubSet() for year in range(12, 17)},
}
