"""Rebuilds the weights from the corpus and the questions: `python -m core.routing.training`."""

import numpy as np

from core.matching.encoder import load_encoder, model_files
from core.routing.classifier import fingerprint_of
from core.routing.linear import save
from core.routing.training import descent
from core.routing.training.examples import examples, fingerprint, questions, sentences, wordings
from core.routing.training.ngrams import fit

if not (encoder := load_encoder(model_files(may_download=True))):
    raise SystemExit("Training needs MiniLM. Check that Hugging Face's hub can be reached.")
originals, asked = examples(), questions()
ngrams = fit(wordings(originals, asked))
labels = ngrams["labels"].tolist()
ngrams["known"] = np.array([fingerprint_of(text) for _, _, text in originals], np.uint32)
ngrams["known_labels"] = np.array([labels.index(row[1]) for row in originals], np.uint8)
save("network", descent.fit(sentences(originals, asked), labels, encoder))
save("ngrams", ngrams | {"fingerprint": np.array(fingerprint())})
print(f"Trained on {len(originals):,} wordings and {len(asked):,} questions.")
