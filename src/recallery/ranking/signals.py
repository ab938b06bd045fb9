"""The evidence for each document of a pool, one array a signal."""

import numpy as np

from recallery.models.embedder import quantise
from recallery.ranking.arrays import Floats, Mask, dots, spans, unit
from recallery.ranking.corpus import Corpus
from recallery.ranking.pool import REACH, Pool
from recallery.ranking.probe import Probe

K1, B = 1.2, 0.6
DECAY = 0.8
SOFT = 0.3
TOPW = 20
SP = 1.0
NW = [0.6, 0.8, 0.7, 0.6]
PK = 1.2
_OFFSETS = np.arange(-REACH, REACH + 1)


def gather(corpus: Corpus, pool: Pool, probe: Probe, sentence, floor: float, mask: Mask) -> dict[str, Floats]:
    n, q, P = pool.size, len(probe.terms), pool.postings
    f = dict(pool.priors)
    w = probe.weights
    firsts, lasts = P.between(probe.lows, probe.highs)
    words = spans(firsts, lasts - firsts)
    asker = np.arange(q).repeat(lasts - firsts)
    entries, sizes = P.entries(words)
    credit = np.where(P.terms[words] == probe.terms[asker], 1, probe.kin).repeat(sizes)
    docs, who = P.documents[entries].astype(np.intp), asker.repeat(sizes)
    counts = P.counts[entries] * credit
    tf = np.bincount(who * (n + 1) + docs, counts, q * (n + 1)).reshape(q, n + 1).astype(np.float32)
    own = w @ (tf[:, :n] / (tf[:, :n] + K1 * (1 - B + B * pool.relative_lengths)))
    f["bm25"] = own * (K1 + 1) * probe.idf.sum()
    f["own abs"] = own * 2.2
    f["own words"] = own / (own.max() or 1)
    around = docs[:, None] + _OFFSETS
    same = pool.runs[around + REACH] == pool.runs[docs + REACH][:, None]
    counts = counts / (1 - B + B * pool.relative_lengths[docs])
    ptf = np.bincount(
        (around + (who * n)[:, None])[same], (counts[:, None] * DECAY ** abs(_OFFSETS))[same], q * n
    ).reshape(q, n)
    passage = w @ (ptf / (ptf + PK))
    f["passage abs"] = passage * 2
    f["passage"] = passage / (passage.max() or 1)
    soft = np.minimum(tf, 1)
    f["exact share"] = w @ soft[:, :n]
    if probe.word_vectors is not None and len(pool.word_rows):
        L = probe.lexicon
        small = quantise(probe.word_vectors)
        sims = (
            dots(small, L.rows.take(pool.word_rows, axis=0))
            * L.scales[pool.word_rows]
            / np.linalg.norm(small.astype("f4"), axis=1, keepdims=True).clip(1)
        )
        k = min(TOPW, sims.shape[1])
        cut = np.maximum(np.partition(sims, -k, axis=1)[:, -k], SOFT)
        a, b = (sims >= cut[:, None]).nonzero()
        entries, sizes = P.entries(pool.known_words[b])
        val = (((sims[a, b] - SOFT) / (1 - SOFT)) ** SP).repeat(sizes)
        idx = a.repeat(sizes) * (n + 1) + P.documents[entries]
        np.maximum.at(soft.ravel(), idx, val)
        tot = np.bincount(idx, val * val, q * (n + 1)).reshape(q, n + 1)[:, :n]
        f["soft sum"] = w @ (tot / (tot + 0.5))
    else:
        f["soft sum"] = f["exact share"] * 0
    f["soft words"] = w @ soft[:, :n]
    near = np.maximum(soft[:, :n], (soft.take(pool.neighbours, axis=1) * np.array(NW, "f4")[:, None]).max(axis=1))
    f["soft near"] = w @ near
    f["soft near sq"] = w @ near**2
    f["soft near rt"] = w @ near**0.5
    mass = soft.sum(axis=1)
    w2 = np.log((n + 1) / (mass + 0.5)).clip(0.01) * soft.max(axis=1)
    w2 /= w2.sum() or 1
    f["soft idf"] = w2 @ soft[:, :n]
    f["soft idf near"] = w2 @ near
    f["soft flat"] = near.sum(axis=0) / max(q, 1)
    w3 = w * np.linspace(1, 0, q) ** 2
    f["soft head"] = (w3 / (w3.sum() or 1)) @ soft[:, :n]
    cs, cz = pool.conversation_starts, pool.conversation_sizes
    conv = np.maximum.reduceat(soft[:, :n], cs, axis=1)
    f["soft conversation"] = (w @ conv).repeat(cz)
    base = ["own words", "soft words"]
    V = corpus.embedded
    st = pool.selection.starts
    qs = {}
    if probe.gist is not None:
        qs["gist"] = probe.gist
    if sentence is not None:
        qs["meaning"] = sentence
        qs["centred"] = unit(sentence - V.mean * (V.count / (V.count + 20)))
    if qs:
        qs["typical"] = unit(V.mean)
        pr = V.products(np.array(list(qs.values())), pool.selection)
        for name, p in zip(qs, pr):
            whole = p[st]
            if name == "typical":
                f[name] = whole - whole.mean()
                continue
            best = np.maximum.reduceat(p, st)
            if name == "meaning":
                whole = (whole - floor) / (1 - floor)
                best = (best - floor) / (1 - floor)
            if not pool.all_embedded:
                whole = np.where(pool.embedded, whole, 0.6 * f["soft words"])
                best = np.where(pool.embedded, best, 0.6 * f["soft words"])
            f[name], f[name + " best"] = whole, best
            f[name + " z"] = (best - best.mean()) / (best.std() + 0.02) / 4
            f[name + " conversation"] = np.maximum.reduceat(best, cs).repeat(cz)
            f[name + " conversation mean"] = (np.add.reduceat(best, cs) / cz).repeat(cz)
            if name != "centred":
                base.append(name + " best")
    if "gist" in qs:
        pw = np.maximum.reduceat(V.products(probe.word_vectors, pool.selection), st, axis=1)
        pw = (pw - pw.mean(axis=1, keepdims=True)) / (pw.std(axis=1, keepdims=True) + 0.02)
        f["word meaning"] = w @ np.tanh(pw.clip(0) / 3)
        pw = np.append(pw, np.zeros((q, 1)), axis=1)
        f["word meaning near"] = w @ np.tanh(
            np.maximum(pw[:, :n], (pw.take(pool.neighbours, axis=1) * np.array(NW)[:, None]).max(axis=1)).clip(0) / 3
        )
    for name in base:
        x = f[name]
        nb = np.append(x, np.float32(0)).take(pool.neighbours)
        for s, y in zip(("-2", "-1", "+1", "+2"), nb):
            f[f"{name} {s}"] = y
        f[name + " answer"] = nb[1] * f["after question"]
        f[name + " window"] = np.maximum(nb.max(axis=0), x)
        if name != "own words":
            f[name + " gap"] = x - x.max()
    f["speaker"] = np.isin(pool.speakers, probe.speakers).astype(np.float32)
    if probe.speakers:
        i = P.terms.searchsorted(probe.name_terms[0])
        if i < len(P.terms) and P.terms[i] == probe.name_terms[0]:
            d = P.documents[P.offsets[i] : P.offsets[i + 1]]
            f["speaker"][d[pool.speakers[d] == 0]] = 1
    f["other speaker"] = (1 - f["speaker"]) * (len(probe.name_terms) == 1) * (pool.speakers > 0)
    z = np.zeros(n, np.float32)
    for name in ("in period", "near period", "after period", "event in period", "event near"):
        f[name] = z
    if days := probe.query.days:

        def off(d):
            return np.maximum(np.maximum(days[0] - d, d - days[1]), 0)

        o, e = off(pool.said_days), off(pool.event_days)
        f["in period"], f["near period"] = (o == 0) * 1.0, np.exp(-o / 7)
        f["after period"] = f["near period"] * (pool.said_days >= days[0])
        f["event in period"], f["event near"] = (e == 0) * 1.0, np.exp(-e / 4)
    c = probe.query.cues
    f["when"] = f["has a time"] * ("time" in c)
    f["period time"] = f["has a time"] * bool(days)
    f["how many"] = f["has a number"] * ("amount" in c)
    f["who"] = f["has a name"] * ("name" in c)
    f["assistant asked"] = f["from assistant"] * ("assistant" in c)
    f["assistant unasked"] = f["from assistant"] * ("assistant" not in c)
    f["phrase"] = z.copy()
    f["pairs"] = z.copy()
    seq = np.array([x.term for x in probe.query.words], np.uint32)
    if len(seq) > 1:
        for i in (f["exact share"] > 0.999).nonzero()[0][:50]:
            f["phrase"][i] = seq.tobytes() in corpus.terms_of(pool.positions[i]).tobytes()
        t, o = corpus.terms_in(pool.positions)
        k = t & 1 == 0
        t, o = t[k], o[k]
        for i in range(q - 1):
            h = (t[:-1] == probe.terms[i]) & (t[1:] == probe.terms[i + 1]) | (t[1:] == probe.terms[i]) & (
                t[:-1] == probe.terms[i + 1]
            )
            f["pairs"][o[:-1][h]] += w[i] + w[i + 1]
    f["q size"] = z + np.log1p(q) / 2
    return f
