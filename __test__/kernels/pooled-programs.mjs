// Everyday functions whose arrays hold rows or objects. Each takes a work-item's position, an array and a size.

export const TABLES = [
  function filledRows(i, x, n) {
    const dp = []
    for (let a = 0; a <= n; a++) dp[a] = new Array(6).fill(0)
    for (let a = 0; a <= n; a++) dp[a][0] = a
    for (let b = 0; b <= 5; b++) dp[0][b] = b
    for (let a = 1; a <= n; a++)
      for (let b = 1; b <= 5; b++)
        dp[a][b] = Math.min(dp[a - 1][b] + 1, dp[a][b - 1] + 1, dp[a - 1][b - 1] + (x[a % 20] === x[i + b] ? 0 : 1))
    return dp[n][5]
  },
  function growingRows(i, x, n) {
    const matrix = []
    for (let a = 0; a <= 4 + i; a++) matrix[a] = [a]
    for (let b = 0; b <= n; b++) matrix[0][b] = b
    for (let a = 1; a <= 4 + i; a++)
      for (let b = 1; b <= n; b++)
        if (x[a] === x[b % 20]) matrix[a][b] = matrix[a - 1][b - 1]
        else matrix[a][b] = Math.min(matrix[a - 1][b - 1], matrix[a][b - 1], matrix[a - 1][b]) + 1
    return matrix[4 + i][n]
  },
  function pushedRows(i, x, n) {
    const table = []
    for (let a = 0; a < n; a++) {
      const row = []
      table.push(row)
      for (let b = 0; b <= i; b++) row.push(a > 0 ? table[a - 1][b] + x[b] : b / 2)
    }
    return table.flat().reduce((a, b) => a + b) + table.at(-1).length
  },
  function typedRows(i, x, n) {
    const best = new Array(x.length + 1)
    best[0] = new Int32Array(n + 1)
    for (let k = 1; k <= x.length; k++) {
      best[k] = best[k - 1].slice()
      for (let w = (k + i) % 4; w <= n; w++)
        best[k][w] = Math.max(best[k][w], best[k - 1][w - ((k + i) % 4)] + x[k - 1])
    }
    return best[x.length][n]
  },
  function mappedRows(i, x, n) {
    const rows = Array(n + 1)
      .fill(null)
      .map((_, k) => [k])
    for (let a = 0; a <= n; a++) for (let b = 1; b < 3 + i; b++) rows[a][b] = rows[a][b - 1] * 2 + x[b]
    return rows[n].at(-1)
  },
  function pascal(i, _, n) {
    const triangle = []
    for (let a = 0; a < Math.min(n, 30); a++) {
      triangle.push([])
      for (let b = 0; b <= a; b++)
        triangle[a].push(b === 0 || b === a ? 1 : triangle[a - 1][b - 1] + triangle[a - 1][b])
    }
    return triangle.reduce((sum, row) => sum + row[i % row.length], 0)
  },
  function determinant(i, x, n) {
    const size = Math.min(n, 5)
    const a = Array.from({ length: size }, (_, r) =>
      Array.from({ length: size }, (_, c) => x[(r * r + c * 3 + i) % 20]),
    )
    let product = 1
    for (let c = 0; c < size; c++) {
      let pivot = c
      for (let r = c + 1; r < size; r++) if (Math.abs(a[r][c]) > Math.abs(a[pivot][c])) pivot = r
      if (a[pivot] !== a[c]) product = -product
      ;[a[c], a[pivot]] = [a[pivot], a[c]]
      for (let r = c + 1; r < size; r++) a[r] = a[r].map((it, k) => it - (a[c][k] * a[r][c]) / a[c][c])
      product *= a[c][c]
    }
    return product
  },
  function neighbours(i, x, n) {
    const edges = Array.from({ length: n }, () => [])
    for (let k = 1; k < x.length; k++) edges[(k * k + i) % n].push(Math.abs(x[k]) % n)
    const [seen, queue] = [new Uint8Array(n), [i % n]]
    for (let head = 0; head < queue.length; head++)
      for (const next of edges[queue[head]]) if (queue.length <= n && seen[next]++ === 0) queue.push(next)
    return queue.reduce((all, it) => (all * 31 + it) | 0)
  },
  function transposed(i, x, n) {
    const transpose = (from) => {
      const to = []
      for (let c = 0; c < from[0].length; c++) {
        to[c] = []
        for (let r = 0; r < from.length; r++) to[c][r] = from[r][c]
      }
      return to
    }
    const pairs = []
    for (let k = 0; k < n; k++) pairs.push([k, x[(k + i) % 20]])
    const turned = transpose(pairs.sort(([, a], [, b]) => a - b))
    for (const row of turned) for (let k = 0; k < row.length; k++) row[k] *= 2
    return turned[0][n - 1] + turned[1][0]
  },
  function generations(i, x, n) {
    let grid = Array.from({ length: 3 + (n % 3) }, (_, r) =>
      Array.from({ length: n }, (_, c) => x[(r + c + i) % 20] > 3),
    )
    for (let turn = 0; turn < n % 7; turn++)
      grid = grid.map((row, r) => row.map((cell, c) => cell !== (r > 0 && grid[r - 1][(c + 1) % n])))
    return grid.reduce((sum, row) => sum * 3 + row.filter(Boolean).length, 0)
  },
  function cube(i, _, n) {
    const cells = Array.from({ length: n }, () => Array.from({ length: 1 + (n % 4) }, () => new Float32Array(2 + i)))
    cells[n - 1][n % 4][i] = 0.1
    return cells[n - 1][n % 4][i] + cells[0][0].length
  },
  function sharedRow(i, _, n) {
    const rows = new Array(n).fill(new Array(n).fill(1))
    let width = 9
    const ragged = Array.from({ length: n }, () => new Int32Array(width-- & 7))
    const made = {}
    const longer = Array.from({ length: n }, () => {
      made.count = (made.count ?? 0) + 1
      return new Int32Array(made.count & 7)
    })
    rows[0][1] = i
    return 100 * longer[2].length + rows[n - 1][1] + 10 * rows.lastIndexOf(rows[0]) + ragged[2].length
  },
  function onDemand(i, x, n) {
    const buckets = new Array(n)
    for (const item of x.subarray(i)) {
      const at = Math.abs(item) % n
      if (buckets[at]?.includes(item)) continue
      buckets[at] ??= []
      buckets[at].unshift(item)
    }
    return buckets.reduce((all, bucket, at) => (all * 7 + bucket[0] + bucket.length + at) | 0, 0)
  },
  function grouped(i, x) {
    const [groups, runs] = [[], []]
    for (let k = i; k < x.length && x[k] !== 15; k++) {
      const [key, last] = [(x[k] + 7) & 7, runs[runs.length - 1]]
      if (!groups[key]) groups[key] = []
      groups[key].push(k)
      if (last && last.at(-1) < x[k]) last.push(x[k])
      else runs.push([x[k]])
    }
    return groups.reduce((sum, group, key) => sum + group.length * key, runs.length)
  },
  function power(i, _, n) {
    const times = (a, b) => {
      const product = []
      for (let r = 0; r < a.length; r++) {
        const row = []
        for (let c = 0; c < b[0].length; c++) row.push(a[r].reduce((sum, it, k) => sum + it * b[k][c], 0) % 1000)
        product.push(row)
      }
      return product
    }
    let matrix = Array.from({ length: 2 + (n & 1) }, (_, r) => Array.from({ length: 2 + (n & 1) }, (_, c) => r + c * i))
    for (let turn = 0; turn < n; turn++) matrix = times(matrix, matrix)
    return matrix[1][0]
  },
  function makesBoth(i, _, n) {
    const gridOf = (value) => Array.from({ length: n }, () => new Array(n).fill(value))
    const [seen, costs] = [gridOf(false), gridOf(0.5)]
    seen[1][i % n] = true
    return seen[1][1] ? costs[0][0] : costs[1][1] + 1
  },
]

export const RECORDS = [
  function nearest(i, x, n) {
    const found = []
    for (let k = 0; k < x.length; k++) found.push({ index: k, distance: Math.abs(x[k] - i) / 2, isOdd: k % 2 === 1 })
    const near = found.filter(({ isOdd }) => isOdd).sort((a, b) => a.distance - b.distance)
    near[0].index += 100
    return near.slice(0, n).reduce((sum, { index }) => sum * 2 + index, 0) + found.findIndex(({ index }) => index > 99)
  },
  function particles(i, x, n) {
    class Vector {
      constructor(a, b) {
        Object.assign(this, { a, b })
      }
      add({ a, b }) {
        this.a += a
        this.b += b
        return this
      }
    }
    class Particle {
      #steps = 0
      constructor(k) {
        this.position = new Vector(k, i)
        this.speed = new Vector(x[k % 20] / 4, -1)
      }
      move() {
        this.#steps++
        this.position.add(this.speed)
      }
      get score() {
        return this.position.a * this.position.b + this.#steps
      }
    }
    const all = Array.from({ length: n }, (_, k) => new Particle(k))
    all[1].speed = all[0].speed
    all[0].speed.add(new Vector(1, 1))
    for (let turn = 0; turn < i; turn++) for (const particle of all) particle.move()
    return Math.max(...all.map(({ score }) => score)) + (all[0] instanceof Particle)
  },
  function survivors(i, x, n) {
    let all = Array.from(x, (age) => ({ age }))
    for (let turn = 0; turn < n; turn++)
      all = all.map(({ age }) => ({ age: age + 1 })).filter(({ age }) => age < 20 + i)
    return all.length
  },
  function linked(i, x) {
    let head = null
    for (const value of x.subarray(i)) head = { value, next: head }
    let sum = 0
    for (let node = head; node !== null; node = node.next) sum = (sum * 3 + node.value) | 0
    return sum
  },
  function searchTree(i, x) {
    const root = { key: i, left: null, right: null }
    for (const key of x) {
      let node = root
      while (key < node.key ? node.left : node.right) node = key < node.key ? node.left : node.right
      node[key < node.key ? 'left' : 'right'] = { key, left: null, right: null }
    }
    let depth = 0
    for (let node = root; node; node = node.right) depth++
    return depth
  },
  function trie(i, x) {
    const make = () => ({ children: new Array(8).fill(null), count: 0 })
    const root = make()
    let shared = 0
    for (const key of x) {
      let node = root
      for (let level = 0; level < 3; level++) {
        const digit = ((key + 7 + i) >> level) & 7
        node.children[digit] ??= make()
        node = node.children[digit]
        shared += node.count++
      }
    }
    return shared
  },
  function optionalFields(i, x, n) {
    const items = []
    for (let k = 0; k < n; k++) items.push(x[k % 20] > i ? { size: k, parts: [k, i] } : { size: -k })
    items[1].mark = 4
    items[2].parts?.push(9)
    const merged = items.map(({ size }) => ({ ...{ size }, twice: 2 * size }))
    return items.reduce((sum, it, k) => sum + (it.parts?.at(-1) ?? merged[k].twice) + ('mark' in it ? it.mark : 0), 0)
  },
  function flood(i, x, n) {
    const [size, queue] = [Math.min(n, 6), [{ row: 0, column: 0, steps: 0 }]]
    const seen = Array.from({ length: size }, () => new Array(size).fill(false))
    for (let turn = 0; turn < size * size && queue.length > 0; turn++) {
      const { row, column, steps } = queue.shift()
      if (row === size - 1 && column === size - 1) return steps
      for (const [r, c] of [
        [row + 1, column],
        [row, column + 1],
      ])
        if (r < size && c < size && !seen[r][c] && x[(r * 3 + c + i) % 20] > -4) {
          seen[r][c] = true
          queue.push({ row: r, column: c, steps: steps + 1 })
        }
    }
    return -1
  },
]
