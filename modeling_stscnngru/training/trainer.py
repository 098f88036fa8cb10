"""`Trainer`, set up for this model: its optimiser, batches, checkpoints and choice of the best weights."""

import json
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from tokenizers import Tokenizer
from transformers import EvalPrediction, PretrainedConfig, PrinterCallback, ProgressCallback, Trainer, TrainingArguments

from ..engines.runner import Runner
from ..errors import StsError
from ..evaluation.metrics import StsMetric
from ..model.modeling import StsCnnGruModel
from ..storage import atomic, digest
from ..text.batches import number_texts

log = logging.getLogger(__name__)
FurtherLoss = Callable[[Any, int], torch.Tensor]
"""From the model and the number of the step."""
_SINCE_FORMAT = {
    3: ("reads_facts", "profiles", "verdict_width", "trait_slots"),
    2: ("lookups", "folds", "carrier_size", "in_context", "tokenizer_class"),
}


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's."""

    epochs: int = 10
    batch_size: int = 64
    """Over all processes together."""
    learning_rate: float = 1e-3
    l2: float = 0.004
    schedule: str = "constant"
    group_by_length: bool = False
    checks_per_epoch: int = 1
    seed: int = 0


class TokenisedPairs(torch.utils.data.Dataset):
    """Labelled pairs, each distinct text tokenised once. Items come as whole batches."""

    def __init__(self, dataset: Dataset, runner: Runner) -> None:
        columns = dataset.to_dict()
        texts, numbers = number_texts(columns["sentence1"] + columns["sentence2"])
        self.tokens = runner.tokenize_all(texts)
        self.sides = numbers.reshape(2, -1)
        self.scores = np.array(columns["score"], dtype=np.float32)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitems__(self, rows: list[int]) -> dict[str, torch.Tensor]:
        batch = self.tokens.inputs(*self.sides[:, rows]) | {"labels": self.scores[rows]}
        return {name: torch.from_numpy(array) for name, array in batch.items()}

    def checksum(self) -> list[float]:
        return [len(self), int(self.tokens.ids.sum(dtype=np.int64)), float(self.scores.sum(dtype=np.float64))]


class Shuffle(torch.utils.data.Sampler):
    """A new seeded order for each epoch, the same whatever the number of processes."""

    def __init__(self, pairs: TokenisedPairs, settings: Settings) -> None:
        self.lengths = pairs.tokens.lengths[pairs.sides].max(0)
        self.settings = settings
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.settings.seed, self.epoch])
        order = rng.permutation(len(self))
        size = self.settings.batch_size
        if self.settings.group_by_length:
            whole = order[: len(order) // size * size]
            for start in range(0, len(whole), 20 * size):
                part = whole[start : start + 20 * size]
                part[:] = part[np.argsort(self.lengths[part], kind="stable")]
            rng.shuffle(whole.reshape(-1, size))
        return iter(order.tolist())


class _Progress(ProgressCallback):
    """The progress bar, with the dev figures on standard error."""

    def on_prediction_step(self, *args: Any, **kwargs: Any) -> None:
        pass

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and "eval_pearson" in logs:
            self.training_bar.write(
                f"epoch {state.epoch:.3g}: dev Pearson {100 * logs['eval_pearson']:.2f}", sys.stderr
            )


class _Trainer(Trainer):
    sampler: Shuffle
    further_loss: FurtherLoss | None

    def _get_train_sampler(self, *args: Any, **kwargs: Any) -> Shuffle:
        return self.sampler

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, *args: Any, **kwargs: Any) -> Any:
        loss: Any = super().compute_loss(model, inputs, return_outputs, *args, **kwargs)
        return (
            loss + self.further_loss(self.model, self.state.global_step)
            if self.further_loss and model.training
            else loss
        )


def training_arguments(checkpoints: Path, settings: Settings) -> TrainingArguments:
    """Also joins the other processes, if there are any."""
    processes = int(os.environ.get("WORLD_SIZE", "1"))
    if settings.batch_size % processes:
        raise StsError(f"a batch of {settings.batch_size} cannot be shared equally by {processes} processes")
    each = settings.checks_per_epoch * settings.epochs
    when = "epoch" if settings.checks_per_epoch == 1 else "steps"
    return TrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch_size // processes,
        per_device_eval_batch_size=256,
        lr_scheduler_type=settings.schedule,
        max_grad_norm=0,
        eval_strategy=when,
        save_strategy=when,
        eval_steps=1 / each,
        save_steps=1 / each,
        logging_strategy="no",
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="pearson",
        seed=settings.seed,
        use_cpu=not torch.cuda.is_available(),  # without it, several CPU processes each train alone
        ddp_broadcast_buffers=False,
        ddp_find_unused_parameters=False,
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to=[],
    )


def fit(
    model: StsCnnGruModel,
    tokenizer: Tokenizer,
    train: Dataset,
    dev: Dataset,
    settings: Settings,
    args: TrainingArguments,
    further_loss: FurtherLoss | None = None,
) -> dict[str, Any]:
    """Train, resuming if checkpoints of the same run exist, and leave the best weights on dev in `model`."""
    runner = Runner(None, model, tokenizer)
    train_pairs, dev_pairs = TokenisedPairs(train, runner), TokenisedPairs(dev, runner)
    metric = StsMetric()

    def measure(result: EvalPrediction) -> dict[str, float]:
        return metric.compute(predictions=np.ravel(result.predictions), references=result.label_ids)

    trainer = _Trainer(
        model=model,
        args=args,
        train_dataset=train_pairs,
        eval_dataset=dev_pairs,
        data_collator=dict,
        compute_metrics=measure,
        callbacks=[_Progress()],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.sampler = Shuffle(train_pairs, settings)
    trainer.further_loss = further_loss
    # Adam's coupled decay is the gradient of the paper's (lambda / 2) ||theta||^2. Trainer's AdamW is not.
    trainer.optimizer = torch.optim.Adam(
        model.parameters(), settings.learning_rate, weight_decay=settings.l2, fused=True
    )

    run = digest(asdict(settings), described(model.config), train_pairs.checksum(), args.world_size)
    with args.main_process_first(local=False):
        checkpoint = _last_checkpoint(Path(str(args.output_dir)), run, main=args.should_save)
    if checkpoint:
        log.info("resuming from %s", checkpoint)
    ignored = model._keys_to_ignore_on_save
    model._keys_to_ignore_on_save = {name for name, _ in model.named_buffers()}
    try:
        trainer.train(resume_from_checkpoint=checkpoint)
    finally:
        model._keys_to_ignore_on_save = ignored
    trainer.accelerator.wait_for_everyone()
    # L2 drives the weights of dead units to subnormal numbers, which slow Intel processors several times over.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.masked_fill_(parameter.abs() < 1e-15, 0)
    model.eval()
    return {"dev_pearson": trainer.state.best_metric, "steps": trainer.state.global_step, "world_size": args.world_size}


def described(config: PretrainedConfig) -> dict[str, Any]:
    """A model that uses nothing of a later format is described as before that, so that its checkpoints resume."""
    settings = config.to_diff_dict()
    for version, later in _SINCE_FORMAT.items():
        if any(settings[name] for name in later if name != "tokenizer_class"):
            break
        settings = {name: value for name, value in settings.items() if name not in later}
        settings["format_version"] = version - 1
    return settings


def _last_checkpoint(folder: Path, run: str, *, main: bool) -> str | None:
    marker = folder / "run.txt"
    found = list(folder.glob("checkpoint-[0-9]*"))
    if found and (not marker.exists() or marker.read_text() != run):
        raise StsError(f"{folder} holds checkpoints of a run with other settings or data; delete it or repeat that run")
    if main:
        with atomic(marker) as scratch:
            scratch.write_text(run)
    for checkpoint in sorted(found, key=lambda path: -int(path.name.rpartition("-")[2])):
        try:
            json.loads((checkpoint / "trainer_state.json").read_text())  # written last
            return str(checkpoint)
        except (OSError, ValueError):
            if main:
                shutil.rmtree(checkpoint)
    return None
