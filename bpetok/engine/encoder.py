"""A description, compiled on demand, with the workspaces that run it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bpetok.engine.batch import TASK_CHARACTERS, Batch, Task, as_tuple
from bpetok.engine.collector import Collector
from bpetok.engine.contents import Contents, contents_of
from bpetok.engine.encoding import Encoding
from bpetok.engine.merger import ERROR_CODE
from bpetok.engine.pool import Pool
from bpetok.engine.python_split import UnplacedWordError
from bpetok.engine.rules import Rules
from bpetok.engine.scanner import Scanner
from bpetok.engine.threads import share, thread_count
from bpetok.engine.words import rewritten, words_of
from bpetok.engine.workspace import Encoded, Piece, Plan, Workspace
from bpetok.errors import BpetokError, quoted
from bpetok.kernels.encode import Frame
from bpetok.lazy import cached_property
from bpetok.model.components import AddedToken
from bpetok.model.description import Model
from bpetok.native import I32

# Less text than this is done before another thread could start and warm its cache.
CHARACTERS_PER_THREAD = 2**17
SHORT_BATCH = 2 * CHARACTERS_PER_THREAD
IN_PLACE_TASK = 2**20  # characters; Ctrl-C is seen between tasks
MOST_REMEMBERED = 64
WORTH_SAMPLING, SAMPLES, SAMPLE_CHARACTERS = 2**19, 64, 64
NO_FRAME = Frame(between=np.zeros(0, np.int32))
NO_TOKENS: frozenset[str] = frozenset()


class UnknownSymbolError(BpetokError):
    """Text has a symbol outside the vocabulary."""


class Engine:
    def __init__(self, model: Model, *, is_tolerant: bool = False) -> None:
        self.model, self._is_tolerant = model, is_tolerant
        self._idle_scanners: list[Scanner] = []
        self._plans: dict[tuple[Any, ...], Plan] = {}
        self._rules: dict[tuple[Any, ...], Rules] = {}

    @cached_property
    def contents(self) -> Contents:
        return contents_of(self.model)

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.model, self.contents, self._is_tolerant)

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.encoding, self.plan(framed=True))

    @cached_property
    def tolerant(self) -> "Engine":
        """An engine that gives ERROR_CODE where this one would raise for an unknown symbol."""
        return Engine(self.model, is_tolerant=True)

    @cached_property
    def added_texts(self) -> dict[str, str]:
        """What each special or added token is matched and decoded as."""
        literals = self.model.literals
        texts = [text for text, token in literals.items() if token.normalized]
        normalized = rewritten(texts, self.model.normalizers)
        return {text: text for text in literals} | dict(zip(texts, normalized, strict=True))

    def _tokens_to_find(self, allowed: frozenset[str]) -> list[AddedToken]:
        return [
            token._replace(text=self.added_texts[text], number=token.number + self.model.index_base)
            for text, token in self.model.literals.items()
            if not token.special or text in allowed
        ]

    def rules(self, allowed: frozenset[str], purpose: str) -> Rules:
        """The rules for "encoding" texts, "splitting" them, or encoding "words"."""
        key = allowed, purpose
        if (rules := self._rules.get(key)) is None:
            rules = _remember(self._rules, key, self._compile_rules(allowed, purpose))
        return rules

    def _compile_rules(self, allowed: frozenset[str], purpose: str) -> Rules:
        model, tokens = self.model, self._tokens_to_find(allowed)
        raw, normalized = ([t for t in tokens if t.normalized == flag] for flag in (False, True))
        stages: list[Any] = [raw, model.normalizers, normalized, model.before_split]
        if purpose == "splitting":
            return Rules(model.pretokenizer, stages)
        if purpose == "words":
            return Rules("none", [raw, normalized], self.encoding.junctions, self.encoding.steps)
        return Rules(model.pretokenizer, stages, self.encoding.junctions, self.encoding.steps)

    def plan(
        self,
        allowed: frozenset[str] = NO_TOKENS,
        framed: bool = False,
        traced: bool = False,
        purpose: str = "encoding",
    ) -> Plan:
        """How to encode: which special tokens match, with the template, and with offsets."""
        key = allowed, framed, traced, purpose
        if (plan := self._plans.get(key)) is None:
            frame = _frame(self.model) if framed else NO_FRAME
            if framed and not len(frame.between):
                plan = self.plan(allowed, False, traced, purpose)
            else:
                plan = Plan(self.rules(allowed, purpose), frame, traced)
            _remember(self._plans, key, plan)
        return plan

    def last_cut(self, text: str) -> int:
        """The last place where any text that holds this one can be cut, or 0."""
        return self.plan().rules.last_cut(text)

    def encode_text(self, text: str, plan: Plan) -> Any:
        """One text's codes; with a traced plan, its codes and spans."""
        pool, texts = self.pool, (text,)
        if plan is pool.usual_plan and (codes := pool.encode_at_door(text)) is not None:
            return codes
        space = pool.take(plan)
        if (size := space.run_short(texts, SHORT_BATCH)) >= 0:
            codes = space.codes[:size].copy()
            result = (codes, space.spans(size).copy()) if plan.traced else codes
            pool.put_back(space)
            return result
        self._put_back(space)
        values, _, spans = self._encode_batch(Batch(texts), plan)
        return (values, spans) if plan.traced else values

    def encode_short(self, texts: tuple[Any, ...], plan: Plan, most: int) -> Encoded | None:
        """Encode in one kernel call, or give None: for over `most` characters, or anything odd."""
        space = self.pool.take(plan)
        if (size := space.run_short(texts, most)) < 0:
            self._put_back(space)
            return None
        result = space.result(size, len(texts))
        self.pool.put_back(space)
        return result

    def encode(
        self,
        texts: Any,
        plan: Plan | None = None,
        *,
        continues: bool = False,
        keeps_codes: bool = True,
        threads: int | None = None,
    ) -> Encoded:
        """Encode a batch. With `continues`, its first text carries on from a cut."""
        items = texts.texts if isinstance(texts, Batch) else as_tuple("text", texts)
        plan = plan or self.plan()
        if not continues and (result := self.encode_short(items, plan, SHORT_BATCH)):
            return result
        batch = texts if isinstance(texts, Batch) else Batch(items)
        return self._encode_batch(batch, plan, continues, keeps_codes, threads)

    def _encode_batch(
        self,
        batch: Batch,
        plan: Plan,
        continues: bool = False,
        keeps_codes: bool = True,
        threads: int | None = None,
    ) -> Encoded:
        if not 0 < batch.size <= SHORT_BATCH:
            return self._encode_in_tasks(batch, plan, continues, keeps_codes, threads)
        space = self.pool.take(plan)
        space.fit_caches(batch.size)
        text_ends = self._run(space, batch, batch.whole, continues).text_ends
        result = space.result(text_ends[-1], len(text_ends))
        self._put_back(space)
        return result

    def _encode_in_tasks(
        self, batch: Batch, plan: Plan, continues: bool, keeps_codes: bool, threads: int | None
    ) -> Encoded:
        expected = self._expected_codes(batch, plan) if keeps_codes else 0
        collector = Collector(batch, plan, keeps_codes, expected)
        useful = 1 if plan.rules.splits_in_python else batch.size // CHARACTERS_PER_THREAD
        count = min(useful, threads or thread_count()) if useful > 1 else 1
        size = min(TASK_CHARACTERS, batch.size // (4 * count)) if count > 1 else TASK_CHARACTERS
        # One thread knows where its codes belong, so a task need not fit its own buffer.
        is_in_place = count == 1 and expected > 0 and not plan.traced

        def work(tasks: Iterator[tuple[int, Task]]) -> None:
            space = self.pool.take(plan)
            space.fit_caches(batch.size // count)
            for number, task in tasks:
                room = collector.free_room() if is_in_place else None
                collector.add(number, task, self._run(space, batch, task, continues, room))
                space.fit_caches()
            self._put_back(space)

        share(batch.tasks(plan.rules, IN_PLACE_TASK if is_in_place else size), work, count)
        return collector.result()

    def _expected_codes(self, batch: Batch, plan: Plan) -> int:
        """An estimate for a large batch, whose start may not be typical of it; or else 0."""
        if batch.size < WORTH_SAMPLING:
            return 0
        sample = batch.sample(SAMPLES, SAMPLE_CHARACTERS)
        encoded = self.encode_short(
            sample, plan._replace(frame=NO_FRAME, traced=False), SHORT_BATCH
        )
        if encoded is None:
            return 0
        per_character = len(encoded.values) / (sum(map(len, sample)) + 1)
        return int(per_character * batch.size) + len(plan.frame.between) * len(batch.texts)

    def _run(
        self, space: Workspace, batch: Batch, task: Task, continues: bool, room: I32 | None = None
    ) -> Piece:
        piece = space.run(batch, task, continues, room)
        if space.failed:
            raise self._unknown_symbol(batch, task, space.plan, continues)
        return piece

    def _put_back(self, space: Workspace) -> None:
        if not space.failed:
            space.release()
            space.fit_caches()
            self.pool.put_back(space)

    def _unknown_symbol(self, batch: Batch, task: Task, plan: Plan, continues: bool) -> BpetokError:
        """Find the symbol that a task failed on, by running it again with offsets."""
        fix = 'Set unknown_token=, or drop such symbols with on_unknown="skip".'
        space = Workspace(self.tolerant.encoding, plan._replace(traced=True))
        try:
            codes, text_ends, spans = space.run(batch, task, continues)
        except UnplacedWordError:
            return UnknownSymbolError(f"A word has a symbol outside the vocabulary. {fix}")
        first = int(np.argmax(codes == ERROR_CODE))
        position, start = task.first + int(text_ends.searchsorted(first, "right")), spans[first, 0]
        character = batch.texts[position][start]
        return UnknownSymbolError(
            f"The vocabulary cannot spell {quoted(character)} (U+{ord(character):04X}), "
            f"at index {start} of {batch.name_of(position)}. {fix}"
        )

    def words(self, texts: Any, allowed: frozenset[str] = NO_TOKENS) -> list[list[str]]:
        """Each text's words. An added token is a word, shown as it is matched."""
        rules = self.rules(allowed, "splitting")
        try:
            scanner = self._idle_scanners.pop()
        except IndexError:
            scanner = Scanner(rules)
        if scanner.rules is not rules:
            scanner.follow(rules)
        words = words_of(scanner, texts, lambda: self._tokens_to_find(allowed))
        scanner.release()
        self._idle_scanners.append(scanner)
        return words


def _frame(model: Model) -> Frame:
    items = [slot.item for slot in model.active_template.single]
    place = items.index("first")
    numbers = np.array(items[place + 1 :] + items[:place], np.int32)
    return Frame(between=numbers + np.int32(model.index_base), after=len(items) - place - 1)


def _remember(memory: dict[Any, Any], key: Any, value: Any) -> Any:
    # Callers may allow any number of different sets of special tokens.
    if len(memory) >= MOST_REMEMBERED:
        memory.clear()
    memory[key] = value
    return value
