"""The running text of a Markdown document, for plugins that read its words.

for paragraph in paragraphs(document):
    for sentence in sentences(paragraph):
        if (offset := visible(sentence.text).find("TBD")) >= 0:
            print(sentence.locate(offset))
"""

from veriplan_plans.markdown.running_text import comments, paragraphs, visible
from veriplan_plans.markdown.sentences import sentences
from veriplan_plans.sentences.opaque import OPAQUE

__all__ = ["OPAQUE", "comments", "paragraphs", "sentences", "visible"]
