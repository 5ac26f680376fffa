"""The state of a hierarchical Dirichlet process and its Gibbs updates (Teh, Jordan, Beal and Blei 2006)."""

import numpy as np

from peerpulse.topics.kernels import sweep

LANES = 32  # tables are this many topics wide, or a multiple, so that the vectorised loop has no remainder
SPARE = 4  # free slots at the start of a sweep, and so the fewest new topics that it can open


class Chain:
    """One Markov chain over the topics of tokens. Document d is `words[starts[d]:starts[d + 1]]`.

    `anchors` are fixed word counts (topics x words) that hold the first topics in place. A concentration given as
    None is learned, under a Gamma(1, 1) prior for alpha and a Gamma(1, 0.1) prior for gamma.
    """

    def __init__(
        self,
        starts: np.ndarray,
        words: np.ndarray,
        vocabulary: int,
        *,
        initial: int,
        alpha: float | None,
        gamma: float | None,
        eta: float,
        seed: int,
        anchors: np.ndarray | None = None,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self.starts, self.words = starts.astype(np.int64), words.astype(np.int32)
        self.lengths = np.diff(starts)[np.diff(starts) > 0].astype(float)
        self.learn_alpha, self.learn_gamma = alpha is None, gamma is None
        self.alpha, self.gamma, self.eta = float(alpha or 1), float(gamma or 1), float(eta)
        self.anchored = 0 if anchors is None else len(anchors)
        used = self.anchored + initial
        width = _width(used)
        self.counts = np.zeros((vocabulary, width), np.float32)
        if anchors is not None:
            self.counts[:, : self.anchored] = anchors.T
        self.sizes = self.counts.sum(axis=0)
        self.beta = np.zeros(width + 1)
        self.beta[:used] = self.beta[-1] = 1 / (used + 1)
        self.topics = np.full(len(words), -1, np.int32)
        self._uniform = np.empty((2, len(words)), np.float32)
        self._sum, self._draws = np.zeros_like(self.counts), np.zeros(width)

    def step(self) -> None:
        """Resample the tokens' topics, the tables, the concentrations and the topics' weights."""
        width = len(self.sizes)
        tables = np.zeros(width, np.int64)
        self.rng.random(out=self._uniform, dtype=np.float32)
        state = (self.starts, self.words, self.topics, self.counts, self.sizes, self.beta)
        sweep(*state, self.alpha, self.gamma, self.eta, self._uniform, tables, np.zeros((4, width), np.float32))
        tables[: self.anchored] += 1
        live = tables > 0
        self._resample_concentrations(int(tables.sum()), int(live.sum()))
        self.beta = self.rng.standard_gamma(np.append(tables, self.gamma))
        self.beta /= self.beta.sum()
        ended = ~live & (self._draws > 0)
        self._sum[:, ended], self._draws[ended] = 0, 0
        needed = _width(int(live.sum()))
        if needed > width or _width(int(live.sum()) + SPARE) < width:
            self._resize(np.flatnonzero(live), needed)

    def record(self) -> None:
        """Add the present state to the running mean."""
        self._sum += self.counts
        self._draws += self.sizes > 0

    def mean_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The living topics' word counts (topics x words), averaged over the recorded states, and their slots."""
        live = np.flatnonzero(self._draws > 0)
        return self._sum[:, live].T / np.float32(self._draws.max()), live

    def _resample_concentrations(self, tables: int, topics: int) -> None:
        rng = self.rng
        if self.learn_alpha:  # Teh et al. 2006, appendix
            log_w = np.log(rng.beta(self.alpha + 1, self.lengths)).sum()
            s = (rng.random(len(self.lengths)) * (self.lengths + self.alpha) < self.lengths).sum()
            self.alpha = float(rng.gamma(1 + tables - s) / (1 - log_w))
        if self.learn_gamma:  # the same scheme, for one restaurant whose customers are the tables
            log_w = np.log(rng.beta(self.gamma + 1, tables))
            s = rng.random() * (tables + self.gamma) < tables
            self.gamma = float(rng.gamma(1 + topics - s) / (0.1 - log_w))

    def _resize(self, live: np.ndarray, width: int) -> None:
        def packed(values: np.ndarray) -> np.ndarray:
            result = np.zeros((*values.shape[:-1], width), values.dtype)
            result[..., : len(live)] = values[..., live]
            return result

        slot = np.zeros(len(self.sizes), np.int32)
        slot[live] = np.arange(len(live))
        self.topics = slot[self.topics]
        self.beta = np.append(packed(self.beta), self.beta[-1])
        self.counts, self.sizes, self._sum, self._draws = map(packed, (self.counts, self.sizes, self._sum, self._draws))


def _width(topics: int) -> int:
    return -(-(topics + SPARE) // LANES) * LANES
