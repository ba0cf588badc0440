# Builds each platform's addon once, tests that same file, and packs them all into one tarball.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: win32-x64, runner: windows-2025 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24

      - name: Install PoCL and the release linker
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers clinfo
          python3 -m venv .cache/zig
          .cache/zig/bin/pip install --requirement scripts/release-requirements.txt
          echo "$PWD/.cache/zig/bin" >>"$GITHUB_PATH"

      # Apple's own OpenCL may have no device in a virtual machine.
      - name: Install PoCL
        if: runner.os == 'macOS'
        run: |
          brew install pocl opencl-icd-loader
          echo "OPENCL_DYLIB_PATH=$(brew --prefix opencl-icd-loader)/lib/libOpenCL.dylib" >>"$GITHUB_ENV"
          echo "OCL_ICD_FILENAMES=$(brew --prefix pocl)/lib/libpocl.dylib" >>"$GITHUB_ENV"

      # In an elevated process the loader ignores its environment variables, so the driver is registered.
      - name: Install Intel's CPU runtime
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $prefix = "$env:RUNNER_TEMP\intel"
          & "$env:CONDA\Scripts\conda.exe" create -y -p $prefix --override-channels -c conda-forge intel-opencl-rt khronos-opencl-icd-loader
          $driver = Get-ChildItem $prefix -Recurse -Filter intelocl64.dll | Select-Object -First 1
          reg add HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v $driver.FullName /t REG_DWORD /d 0 /f
          Add-Content $env:GITHUB_PATH "$prefix\Library\bin", $driver.DirectoryName

      - run: npm ci --ignore-scripts
      - run: npm run build
        env:
          OPENCL_NAPI_PORTABLE: "1"
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: prebuilds/${{ matrix.platform }}.node
          if-no-files-found: error

      - run: node dist/cli/main.js doctor
      - run: node scripts/test.mjs
      - name: Pack, install and run
        run: node scripts/test.mjs __test__/package/install.test.mjs __test__/package/loading.test.mjs
      - name: Run the Electron example in Electron
        run: ${{ runner.os == 'Linux' && 'xvfb-run' || '' }} node scripts/test.mjs '--test-name-pattern=shows each device' __test__/package/electron.test.mjs
        env:
          OPENCL_NAPI_ELECTRON: "1"

  musl:
    name: linux-x64-musl
    runs-on: ubuntu-24.04
    container: node:24-alpine
    timeout-minutes: 90
    defaults:
      run:
        shell: sh
    steps:
      - run: apk add git cargo build-base opencl-headers opencl-icd-loader pocl
      - uses: actions/checkout@v5
      - run: npm ci --ignore-scripts
      - run: npm run build
      - uses: actions/upload-artifact@v4
        with:
          name: addon-linux-x64-musl
          path: prebuilds/linux-x64-musl.node
          if-no-files-found: error
      - run: node scripts/test.mjs
      - run: node scripts/test.mjs __test__/package/install.test.mjs __test__/package/loading.test.mjs

  pack:
    needs: [build, musl]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          pattern: addon-*
          path: prebuilds
          merge-multiple: true
      - run: sudo apt-get update && sudo apt-get install -y pocl-opencl-icd ocl-icd-libopencl1
      - run: npm ci --ignore-scripts
      - run: npm run lint
      # Without the `prepare` script, which would replace a tested binary.
      - run: npx tsc && npm pack --ignore-scripts
      - run: node scripts/reference.mjs --check
      - name: Test the tarball
        run: OPENCL_NAPI_TARBALL=$(ls "$PWD"/*.tgz) node scripts/test.mjs __test__/package/{install,loading,toolchains}.test.mjs
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: "*.tgz"
