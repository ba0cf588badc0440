// Packs apps into a real Electron, as a packager does. OPENCL_NAPI_ELECTRON names the folder that has Electron's own files,
// such as node_modules/electron/dist; by default it is the one that .ci/install fetches.

import { cpSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { createPackageWithOptions } from '@electron/asar'
import { FuseV1Options, FuseVersion, flipFuses } from '@electron/fuses'
import { root, temporaryFolder } from '../support/index.mjs'
import { inFullSuite, run, tarball } from './support.mjs'

const dist = process.env.OPENCL_NAPI_ELECTRON ?? join(root, '.cache', 'electron', 'dist')
const LAYOUTS = {
  darwin: ['Electron.app/Contents/MacOS/Electron', 'Electron.app/Contents/Resources'],
  win32: ['electron.exe', 'resources'],
}
const [EXECUTABLE, RESOURCES] = LAYOUTS[process.platform] ?? ['electron', 'resources']
const hasScreen = process.platform !== 'linux' || process.env.DISPLAY

/** Test options for a test that opens Electron. */
export const needsElectron = existsSync(dist) && hasScreen ? {} : inFullSuite('it needs Electron and a screen')

/** A copy of the app in `source`, with the package installed from its tarball. */
export function installApp(t, source, ...npmFlags) {
  const cwd = temporaryFolder(t, 'app')
  cpSync(source, cwd, { recursive: true, filter: (path) => path !== join(source, 'node_modules') })
  run('npm', ['pkg', 'delete', 'dependencies'], { cwd })
  if (npmFlags.includes('--offline')) run('npm', ['pkg', 'delete', 'devDependencies'], { cwd })
  run('npm', ['install', '--ignore-scripts', ...npmFlags, tarball(t)], { cwd })
  return cwd
}

/** Packs an installed app into an asar archive, with the runAsNode fuse off. Gives the command that starts it. */
export async function packApp(t, app) {
  const folder = temporaryFolder(t, 'packed')
  cpSync(dist, folder, { recursive: true, verbatimSymlinks: true })
  const [executablePath, resources] = [join(folder, EXECUTABLE), join(folder, RESOURCES)]
  rmSync(join(resources, 'default_app.asar'), { force: true })
  // The pattern that docs/electron.md gives.
  await createPackageWithOptions(app, join(resources, 'app.asar'), {
    unpack: '**/node_modules/opencl-napi/prebuilds/*',
  })
  await flipFuses(executablePath, {
    version: FuseVersion.V1,
    resetAdHocDarwinSignature: process.platform === 'darwin',
    [FuseV1Options.RunAsNode]: false,
    [FuseV1Options.OnlyLoadAppFromAsar]: true,
  })
  const args = [
    `--user-data-dir=${join(folder, 'profile')}`,
    '--disable-gpu',
    // Chromium would look up its maker's hosts at every start.
    '--host-resolver-rules=MAP * ~NOTFOUND',
    // Chromium's sandbox does not start as root, and an unpacked Electron lacks its setuid helper.
    ...(process.platform === 'linux' ? ['--no-sandbox'] : []),
  ]
  return { executablePath, args }
}
