// Gets a checkout ready for `npm start` and `npm test`: packages, the build, and a driver if there is none.
// This is never run for a project that installs the package.

import { spawnSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { installPackages, root, run, stop } from './support.mjs'

const INSTALLERS = [
  ['apt-get', 'apt-get update && apt-get install -y pocl-opencl-icd ocl-icd-libopencl1'],
  ['dnf', 'dnf install -y pocl ocl-icd'],
  ['pacman', 'pacman -S --noconfirm pocl ocl-icd'],
  ['zypper', 'zypper --non-interactive install pocl libOpenCL1'],
  ['apk', 'apk add pocl opencl-icd-loader'],
]

/**
 * @param {string} command
 * @param {string[]} args
 */
const succeeds = (command, args) => spawnSync(command, args, { stdio: 'ignore' }).status === 0

/** Why there is no device, or '' if there is one. A process looks for drivers only once, so a new one asks. */
function absence() {
  const ask = "try { require('./').selectDevice() } catch (error) { console.log(error.message) }"
  const env = { ...process.env, OPENCL_DEVICE: '' }
  return spawnSync(process.execPath, ['-e', ask], { cwd: root, env, encoding: 'utf8' }).stdout.trim()
}

function installDriver() {
  const command = process.platform === 'linux' && INSTALLERS.find(([tool]) => succeeds(tool, ['--version']))?.[1]
  if (!command) return stop(absence())
  const isRoot = process.getuid?.() === 0
  if (!isRoot && !succeeds('sudo', ['-n', 'true'])) {
    return stop(`This machine has no OpenCL device. To get one that runs on the CPU:\n\n  sudo sh -c '${command}'\n`)
  }
  console.log(`This machine has no OpenCL device. Installing PoCL, which runs on the CPU: ${command}`)
  const words = ['env', 'DEBIAN_FRONTEND=noninteractive', 'sh', '-c', command]
  run(isRoot ? 'env' : 'sudo', words)
  const reason = absence()
  if (reason) stop(reason)
}

const installed = join(root, 'node_modules', '.package-lock.json')
if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(join(root, 'package-lock.json')).mtimeMs) {
  installPackages()
}
run(process.execPath, [join(root, 'scripts', 'build.mjs')])
if (absence()) installDriver()
