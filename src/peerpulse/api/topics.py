from peerpulse.api.base import StudyBase


class TopicMethods(StudyBase):
    pass
