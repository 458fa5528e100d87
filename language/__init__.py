"""Reading text: its words, terms, language, dates and signals. Nothing here knows the database.

A language is a folder beside this file, named by its ISO 639-1 code, with one TOML file for each job.
"""

from akira.language.grammar import detect
from akira.language.text import fold, lexicon, stem, stemmer, stopwords, words

__all__ = ["detect", "fold", "lexicon", "stem", "stemmer", "stopwords", "words"]
