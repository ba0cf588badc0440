// The page. A driver's strings go into it through `textContent` alone, so they can never be markup.

/** @typedef {import('opencl-napi').SystemInfo} SystemInfo */
/** @typedef {import('opencl-napi').DeviceUsage} DeviceUsage */
/**
 * What preload.js exposes.
 * @type {{
 *   systemInfo(): Promise<SystemInfo>,
 *   usage(): Promise<DeviceUsage[]>,
 *   draw(id: string, side: number): Promise<{ result?: import('./compute').Result | null, error?: string }>,
 *   cancel(): void,
 *   onProgress(listener: (share: number) => void): void,
 * }}
 */
const bridge = Reflect.get(window, 'opencl')

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [parent]
 */
function find(selector, type, parent = document) {
  const element = parent.querySelector(selector)
  if (element instanceof type) return element
  throw new Error(`The page has no ${selector}`)
}

const summary = find('#summary', HTMLElement)
const form = find('form', HTMLFormElement)
const drawButton = find('#draw', HTMLButtonElement)
const cancelButton = find('#cancel', HTMLButtonElement)
const samples = find('select', HTMLSelectElement)
const progress = find('progress', HTMLProgressElement)
const output = find('output', HTMLOutputElement)
const canvas = find('canvas', HTMLCanvasElement)

/** A plot shows so many readings, which are so many milliseconds apart. */
const READINGS = 60
const INTERVAL = 500

/** @param {number} bytes */
function size(bytes) {
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`
}

/**
 * @param {import('opencl-napi').PlatformInfo} platform
 * @param {import('opencl-napi').DeviceInfo} device
 */
function card(platform, device) {
  const copy = document.importNode(find('template', HTMLTemplateElement).content, true)
  Object.assign(find('input', HTMLInputElement, copy), { value: device.id, ariaLabel: device.productName })
  find('strong', HTMLElement, copy).textContent = device.productName
  find('.type', HTMLElement, copy).textContent = device.type
  const facts = {
    Platform: platform.name,
    Vendor: device.vendor,
    OpenCL: `${device.versionMajor}.${device.versionMinor}`,
    Driver: device.driverVersion,
    Memory: size(device.globalMemSize),
    'Compute units': String(device.maxComputeUnits),
    'PCI address': device.pciAddress,
  }
  const cells = Object.entries(facts).flatMap(([label, value]) => (value ? [label, value] : []))
  const spans = cells.map((textContent) => Object.assign(document.createElement('span'), { textContent }))
  find('.facts', HTMLElement, copy).append(...spans)
  return copy
}

/**
 * What the system does not tell is undefined, and is left out.
 * @param {DeviceUsage} usage
 */
function describeUsage({ utilization, memoryUsed, memoryTotal, temperature, power }) {
  const parts = [
    utilization !== undefined && `${Math.round(100 * utilization)}% busy`,
    memoryUsed !== undefined && `${size(memoryUsed)}${memoryTotal ? ` of ${size(memoryTotal)}` : ''} in use`,
    temperature !== undefined && `${Math.round(temperature)} °C`,
    power !== undefined && `${Math.round(power)} W`,
  ]
  return parts.filter(Boolean).join(' · ') || 'The system tells nothing of its usage.'
}

/** @param {number[][]} histories The latest utilizations of each device. */
async function plotUsage(histories) {
  const cards = form.querySelectorAll('.card')
  for (const [index, usage] of (await bridge.usage()).entries()) {
    const history = [...(histories[index] ?? []), usage.utilization ?? []].flat().slice(-READINGS)
    histories[index] = history
    const first = READINGS - history.length
    const line = history.map((share, at) => `${first + at},${1 - share}`)
    find('polygon', SVGPolygonElement, cards[index]).setAttribute(
      'points',
      `${first},1 ${line.join(' ')} ${READINGS - 1},1`,
    )
    find('.usage', HTMLElement, cards[index]).textContent = describeUsage(usage)
  }
  setTimeout(plotUsage, INTERVAL, histories)
}

/** @param {SystemInfo} system */
function showDevices({ hint, platforms }) {
  const devices = platforms.flatMap((platform) => platform.devices)
  summary.textContent = hint || `${devices.length} found. Choose one; the choice is remembered.`
  if (devices.length === 0) return
  const cards = platforms.flatMap((platform) => platform.devices.map((device) => card(platform, device)))
  find('#devices', HTMLElement).append(...cards)
  const remembered = devices.find(({ id }) => id === localStorage.getItem('device'))
  const chosen = remembered ?? devices.find(({ type }) => type === 'gpu') ?? devices[0]
  for (const input of form.querySelectorAll('input')) input.checked = input.value === chosen.id
  form.hidden = false
  plotUsage([])
}

const choice = () => find('input:checked', HTMLInputElement)

async function draw() {
  const { value: id, ariaLabel: name } = choice()
  const { result, error } = await bridge.draw(id, Number(samples.value))
  if (error) throw new Error(error)
  if (!result) return 'Cancelled.'
  const { width, height, pixels, milliseconds, wasReset } = result
  Object.assign(canvas, { width, height, hidden: false })
  canvas.getContext('2d')?.putImageData(new ImageData(new Uint8ClampedArray(pixels), width, height), 0, 0)
  const report = `${name} drew this in ${(milliseconds / 1000).toFixed(2)} s.`
  return wasReset ? `${report} The device was reset meanwhile, so the job began again.` : report
}

/** @param {boolean} isRunning */
function showRunning(isRunning) {
  drawButton.disabled = isRunning
  cancelButton.disabled = !isRunning
}

bridge.onProgress((share) => {
  progress.value = share
})
cancelButton.addEventListener('click', () => bridge.cancel())
form.addEventListener('change', () => localStorage.setItem('device', choice().value))
form.addEventListener('submit', async (event) => {
  event.preventDefault()
  showRunning(true)
  progress.value = 0
  output.textContent = 'Drawing…'
  output.textContent = await draw().catch((error) => `The job failed: ${error.message}`)
  showRunning(false)
})

bridge.systemInfo().then(showDevices, (error) => {
  summary.textContent = error.message
})
