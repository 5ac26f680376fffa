"""Which topics are tied by their words."""

from itertools import combinations

import numpy as np

from peerpulse.topics.model import TopicModel

KIN = 1 / 3  # of what sets each topic apart from the corpus, the share that two must have in common
BETWEEN = 0.1  # how much closer a blend is to each of its parts than they are to each other


class Kinship:
    """The overlap of topics' distinctive words: the probability that each has beyond the corpus's own."""

    def __init__(self, model: TopicModel, topics: list[int]) -> None:
        corpus = np.average(model.components, axis=0, weights=model.topics["prior"].to_numpy()).astype(np.float32)
        distinct = np.maximum(model.components[np.searchsorted(model.topics["topic"].to_numpy(), topics)] - corpus, 0)
        distinct /= np.maximum(distinct.sum(axis=1, keepdims=True), 1e-12)
        self._overlap = {
            topic: dict(zip(topics, np.minimum(distinct[:, row > 0], row[row > 0]).sum(axis=1).tolist(), strict=True))
            for topic, row in zip(topics, distinct, strict=True)
        }

    def of(self, topic: int) -> list[int]:
        return [other for other, overlap in self._overlap[topic].items() if other != topic and overlap >= KIN]

    def blended_in(self, topic: int) -> list[tuple[int, int]]:
        """The pairs of its kin that a topic lies between."""
        near = self._overlap[topic]
        pairs = combinations(self.of(topic), 2)
        return [
            (one, other) for one, other in pairs if self._overlap[one][other] + BETWEEN < min(near[one], near[other])
        ]
