"""Has fastText train model.bin, and list in expected.txt the vectors that it gives some words."""

import tempfile
from pathlib import Path

import fasttext

KNOWN = "river rivers море 川 café a"
UNKNOWN = "rivr моря 川上 naïve 😀 x River"

folder = Path(__file__).parent
with tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
    text.write(f"{KNOWN}\n" * 2000)
    text.flush()
    model = fasttext.train_unsupervised(text.name, dim=3, minn=1, maxn=4, bucket=61, thread=12)
model.save_model(str(folder / "model.bin"))
words = f"{KNOWN} </s> {UNKNOWN}".split()
rows = [(word, model.get_word_vector(word)) for word in words]
rows.append(("sentence", model.get_sentence_vector("river моря River")))
lines = (" ".join([word, *map(str, vector)]) + "\n" for word, vector in rows)
(folder / "expected.txt").write_text("".join(lines), encoding="utf-8")
