"""Load models by Hub id through every client, where our package cannot be imported, and print the scores.

Usage: python clients.py REPO_ID... < pairs.json
"""

import json
import runpy
import sys

sys.modules["modeling_stscnngru"] = None

import torch  # noqa: E402
import transformers  # noqa: E402
from huggingface_hub import snapshot_download  # noqa: E402
from sentence_transformers import CrossEncoder, SentenceTransformer  # noqa: E402

pairs, results = json.load(sys.stdin), {}
firsts, seconds = map(list, zip(*pairs, strict=True))
remote = {"trust_remote_code": True}
for repo in sys.argv[1:]:
    inputs = transformers.AutoTokenizer.from_pretrained(repo, **remote)(
        firsts, seconds, padding=True, return_tensors="pt"
    )
    scores = {}
    for name in ("AutoModel", "AutoModelForSequenceClassification"):
        with torch.no_grad():
            scores[name] = getattr(transformers, name).from_pretrained(repo, **remote)(**inputs).logits[:, 0].tolist()
    classify = transformers.pipeline("text-classification", model=repo, **remote)
    scores["text-classification"] = [
        each["score"] for each in classify([{"text": a, "text_pair": b} for a, b in pairs])
    ]
    requests = [{"source_sentence": a, "sentences": [b]} for a, b in pairs]
    similarity = transformers.pipeline("sentence-similarity", model=repo, **remote)
    scores["sentence-similarity"] = [similarity(request)[0] for request in requests]
    scores["CrossEncoder"] = CrossEncoder(repo, **remote).predict(pairs).tolist()
    folder = snapshot_download(repo)
    handler = runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)
    scores["handler"] = [handler({"inputs": request, "parameters": {}})[0] for request in requests]
    results[repo] = {"scores": scores, "vectors": SentenceTransformer(repo, **remote).encode(firsts).tolist()}
print(transformers.__file__, json.dumps(results), sep="\n")
