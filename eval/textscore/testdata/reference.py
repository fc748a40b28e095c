"""Prints 500 generated pairs of texts, with the scores that the reference libraries give them."""

import json
import random

import sacrebleu
from nltk.tokenize import NLTKWordTokenizer
from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer

WORDS = """the a of is are not The Router router routers routing routed route switch switches switching connect connected connection
connections configure configured configuration operational operate operator policy policies happy happily agreed agree hopping hop
dying die skies sky relational relate generally general useful usefulness control controlling controlled activate active activity
adjustment adjust dependent depend sized size filing file ties tied topology topologies can't cannot it's we'll don't gonna "quoted"
'single' (aside) [1] {x} 3.14 1,000 10.0.0.1/24 edge-1 2-3 50% $5 a&b &amp; <tag> naïve Zürich yes, no; note: -- wait...what “smart” *bold*
`code` users' #7 x@y""".split()


class NoWordNet:
    def synsets(self, word: str) -> list[str]:
        return []


def mutate(words: list[str]) -> list[str]:
    out = []
    for word in words:
        roll = random.random()
        if roll < 0.25:
            out.append(WORDS[(WORDS.index(word) + random.choice([-1, 1])) % len(WORDS)])
        elif roll < 0.9:
            out.append(word)
    cut = random.randrange(len(out) + 1) if random.random() < 0.3 else 0
    return out[cut:] + out[:cut] or [random.choice(WORDS)]


def sentence(words: list[str]) -> str:
    return " ".join(words + [random.choice(["now", "today"])]) + random.choice("..?!")


def tokens(sentences: list[str]) -> list[str]:
    """Return what word_tokenize gives when it finds these sentences."""
    return [word for s in sentences for word in NLTKWordTokenizer().tokenize(s)]


random.seed(1)
rouge, pairs = RougeScorer(["rougeL"]), []
for _ in range(500):
    drafts = [random.choices(WORDS[:-1], k=random.randint(2, 14)) for _ in range(random.randint(1, 3))]
    want = [sentence(d) for d in drafts]
    got = [" ".join(mutate(d) + ["now"]) + "." for d in drafts[: random.randint(1, 3)]]
    if random.random() < 0.1:
        got = [" ".join(random.choices(WORDS, k=random.randint(1, 3)))]
    text, reference = random.choice([" ", "\n"]).join(got), " ".join(want)
    pairs.append({
        "text": text,
        "reference": reference,
        "bleu": sacrebleu.sentence_bleu(text, [reference]).score / 100,
        "rouge": rouge.score(reference, text)["rougeL"].fmeasure,
        "meteor": single_meteor_score(tokens(want), tokens(got), wordnet=NoWordNet()),
    })
print(json.dumps(pairs))
