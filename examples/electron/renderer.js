// The page. A driver's strings go into it through `textContent` alone, so they can never be markup.

/** @typedef {import('opencl-napi').SystemInfo} SystemInfo */
/** @type {{ systemInfo(): Promise<SystemInfo>, draw(id: string): Promise<import('./julia').Picture> }} */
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
const button = find('button', HTMLButtonElement)
const output = find('output', HTMLOutputElement)
const canvas = find('canvas', HTMLCanvasElement)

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
  Object.assign(find('input', HTMLInputElement, copy), { value: device.id, ariaLabel: device.name })
  find('strong', HTMLElement, copy).textContent = device.name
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
}

const choice = () => find('input:checked', HTMLInputElement)

async function draw() {
  const { value: id, ariaLabel: name } = choice()
  const { width, height, pixels, milliseconds } = await bridge.draw(id)
  Object.assign(canvas, { width, height, hidden: false })
  canvas.getContext('2d')?.putImageData(new ImageData(new Uint8ClampedArray(pixels), width, height), 0, 0)
  return `${name} drew ${width} × ${height} pixels in ${milliseconds.toFixed(1)} ms.`
}

form.addEventListener('change', () => localStorage.setItem('device', choice().value))
form.addEventListener('submit', async (event) => {
  event.preventDefault()
  button.disabled = true
  output.textContent = 'Running…'
  output.textContent = await draw().catch((error) => `The kernel failed: ${error.message}`)
  button.disabled = false
})

bridge.systemInfo().then(showDevices, (error) => {
  summary.textContent = error.message
})
