"""The twins in eager PyTorch of the files in programs/. Each gives a step to time, and a result to compare."""

import json
import math

import numpy as np
from noise import noise
from timing import describe, finite, import_torch, repeat, settings

try:
    torch, device = import_torch()
except Exception as error:
    print(json.dumps({"PyTorch": {"absent": describe(error)}}))
    raise SystemExit from None

functional = torch.nn.functional


class Weights:
    """The weights of programs/weights.mjs, provided that both sides draw in the same order."""

    def __init__(self):
        self.seed = 0

    def draw(self, shape, deviation=0.02):
        self.seed += 1
        values = noise(shape, self.seed).astype(np.float64) * (deviation * math.sqrt(3))
        return torch.from_numpy(values.astype(np.float32)).to(device)

    def dense(self, shape, outputs):
        return self.draw(shape), self.draw([outputs])

    def norm(self, width):
        return self.draw([width], 1), self.draw([width])


def minilm(batch, length):
    vocabulary, width, heads = 30_522, 384, 12
    weights = Weights()
    words = weights.draw([vocabulary, width])
    positions = weights.draw([512, width])
    segments = weights.draw([2, width])
    input_norm = weights.norm(width)
    sizes = [(width, width)] * 4 + [(4 * width, width), (width, 4 * width)]
    layers = [[weights.dense(it, it[0]) for it in sizes] + [weights.norm(width), weights.norm(width)] for _ in range(6)]
    host_tokens = (torch.arange(batch * length) * 7919 % vocabulary).view(batch, length)
    host_mask = torch.ones(batch, length)
    vectors = None

    def normalize(x, norm):
        return functional.layer_norm(x, (width,), *norm, 1e-12)

    def split(x, dense):
        return functional.linear(x, *dense).view(batch, length, heads, -1).transpose(1, 2)

    def step():
        nonlocal vectors
        tokens = host_tokens.to(device)
        mask = host_mask.to(device)
        padding = ((mask - 1) * 1e9).view(batch, 1, 1, length)
        x = normalize(words[tokens] + positions[:length] + segments[0], input_norm)
        for query, key, value, output, up, down, attention_norm, output_norm in layers:
            scores = split(x, query) @ split(x, key).transpose(2, 3) * (width / heads) ** -0.5 + padding
            mixed = (scores.softmax(-1) @ split(x, value)).transpose(1, 2).reshape(x.shape)
            x = normalize(x + functional.linear(mixed, *output), attention_norm)
            x = normalize(x + functional.linear(functional.gelu(functional.linear(x, *up)), *down), output_norm)
        mean = (x * mask[..., None]).sum(1) / mask.sum(-1, keepdim=True)
        vectors = functional.normalize(mean, dim=-1).cpu()

    return step, lambda: vectors.numpy()


def gpt2(prompt):
    width, heads = 768, 12
    weights = Weights()
    words = weights.draw([50_257, width])
    positions = weights.draw([1024, width])
    final_norm = weights.norm(width)
    sizes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    layers = [[weights.dense(it, it[1]) for it in sizes] + [weights.norm(width), weights.norm(width)] for _ in range(6)]
    caches = [None] * len(layers)
    tokens = prompt
    position = 0

    def normalize(x, norm):
        return functional.layer_norm(x, (width,), *norm, 1e-5)

    def linear(x, dense):
        return torch.addmm(dense[1], x, dense[0])

    def step():
        nonlocal tokens, position
        count = len(tokens)
        x = words[torch.tensor(tokens, device=device)] + positions[position : position + count]
        for index, (entry, output, up, down, attention_norm, up_norm) in enumerate(layers):
            parts = linear(normalize(x, attention_norm), entry).view(count, 3, heads, -1)
            queries, keys, values = parts.permute(1, 2, 0, 3)
            if caches[index]:
                keys = torch.cat([caches[index][0], keys], 1)
                values = torch.cat([caches[index][1], values], 1)
            caches[index] = keys, values
            scores = queries @ keys.transpose(1, 2) / math.sqrt(width / heads)
            if count > 1:
                scores = scores.masked_fill(torch.ones(count, count, device=device).tril() == 0, -math.inf)
            x = x + linear((scores.softmax(-1) @ values).transpose(0, 1).reshape(x.shape), output)
            x = x + linear(functional.gelu(linear(normalize(x, up_norm), up), approximate="tanh"), down)
        tokens = [(words @ normalize(x[-1], final_norm)).argmax().item()]
        position += count

    return step, lambda: caches[-1][1][0].cpu().numpy()


def laplacian(side):
    size = side * side
    rows = torch.arange(size)
    left = torch.where(rows % side > 0, rows - 1, -1)
    right = torch.where(rows % side < side - 1, rows + 1, -1)
    columns = torch.stack([rows - side, left, rows, right, rows + side], 1)
    exists = (columns >= 0) & (columns < size)
    entries = torch.tensor([-1, -1, 4, -1, -1], dtype=torch.float64).expand(size, 5)[exists]
    starts = functional.pad(exists.sum(1).cumsum(0), (1, 0))
    parts = starts.int(), columns[exists].int(), entries
    return torch.sparse_csr_tensor(*(part.to(device) for part in parts), (size, size))


def conjugate_gradients(side, repeats, product):
    """PyTorch has a sparse product of its own, which it uses whatever our `product` is."""
    matrix = laplacian(side)
    residual = torch.ones(side * side, dtype=torch.float64, device=device)
    direction = residual.clone()
    solution = torch.zeros_like(residual)
    squared_norm = residual.dot(residual)

    def step():
        nonlocal solution, residual, direction, squared_norm
        for _ in range(repeats):
            image = torch.mv(matrix, direction)
            distance = squared_norm / direction.dot(image)
            solution = solution + distance * direction
            residual = residual - distance * image
            old_squared_norm = squared_norm
            squared_norm = residual.dot(residual)
            direction = residual + (squared_norm / old_squared_norm) * direction
        squared_norm.item()

    return step, lambda: solution.view(side, side)[side >> 3].cpu().numpy()


def training(repeats):
    sizes, examples, batch = [784, 256, 128, 10], 4096, 128
    weights = Weights()
    inputs = weights.draw([examples, sizes[0]], 1)
    labels = (torch.arange(examples) * 7919 // 8 % sizes[-1]).to(device)
    layers = [
        (weights.draw([rows, columns], math.sqrt(2 / rows)), torch.zeros(columns, device=device))
        for rows, columns in zip(sizes, sizes[1:])
    ]
    adam = torch.optim.Adam([value.requires_grad_() for layer in layers for value in layer], lr=1e-3)
    losses = []
    start = 0

    def step():
        nonlocal start
        for _ in range(repeats):
            x = inputs[start : start + batch]
            for weight, bias in layers[:-1]:
                x = torch.addmm(bias, x, weight).relu()
            weight, bias = layers[-1]
            loss = functional.cross_entropy(torch.addmm(bias, x, weight), labels[start : start + batch])
            adam.zero_grad()
            loss.backward()
            adam.step()
            start = (start + batch) % examples
        losses.append(loss.item())

    return step, lambda: losses[:4]


PROGRAMS = {"minilm": minilm, "gpt2": gpt2, "conjugate-gradients": conjugate_gradients, "training": training}


def run_row(row):
    try:
        with torch.set_grad_enabled(row["program"] == "training"):
            step, result = PROGRAMS[row["program"]](**row["options"])
            # A step ends by reading a value, so there is nothing more to wait for.
            return {"samples": repeat(step, lambda: None, 0, row["steps"]), "result": finite(result())}
    except Exception as error:
        return {"error": describe(error)}


outcomes = {row["name"]: run_row(row) for row in settings["rows"]}
print(json.dumps({"PyTorch": {"version": torch.__version__, "outcomes": outcomes}}))
