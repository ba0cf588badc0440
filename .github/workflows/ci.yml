# Makes the release once, on Linux, and tests that same tarball on each platform's own runner.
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
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install the standard libraries and the linker
        run: |
          rustup component add llvm-tools
          node --input-type=module -e "import { PLATFORMS } from './scripts/platforms.mjs'
            for (const { target } of Object.values(PLATFORMS)) console.log(target)" | xargs rustup target add
          python3 -m venv .cache/zig
          .cache/zig/bin/pip install --requirement scripts/release-requirements.txt
          echo "$PWD/.cache/zig/bin" >>"$GITHUB_PATH"
      - run: npm ci --ignore-scripts
      - run: npm run release
      - run: npm run lint
      - run: node scripts/reference.mjs --check
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: "*.tgz"
          if-no-files-found: error

  test:
    name: ${{ matrix.platform }}
    needs: release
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
    env:
      OPENCL_NAPI_TARBALL: ${{ github.workspace }}/release.tgz
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          name: package

      - name: Install PoCL
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers clinfo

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

      - name: Put the release's files into the checkout
        run: |
          npm ci --ignore-scripts
          mv opencl-napi-*.tgz release.tgz
          tar -xzf release.tgz --strip-components=1 package/dist package/prebuilds
      - run: node dist/cli/main.js doctor
      - run: node scripts/test.mjs
      - name: Install the tarball, and install from git with this system's own toolchain
        run: node scripts/test.mjs __test__/package/{install,loading,test-runners}.test.mjs
        env:
          OPENCL_NAPI_FULL_SUITE: "1"
      - name: Run packed apps in Electron
        run: |
          npm install --prefix .cache/electron electron@41
          OPENCL_NAPI_ELECTRON=$(node -p "require('./.cache/electron/node_modules/electron'); path.resolve('.cache/electron/node_modules/electron/dist')" | tail -n 1)
          export OPENCL_NAPI_ELECTRON
          ${{ runner.os == 'Linux' && 'xvfb-run' || '' }} node scripts/test.mjs __test__/package/electron-{example,processes}.test.mjs
        env:
          OPENCL_NAPI_FULL_SUITE: "1"

  musl:
    name: linux-x64-musl
    needs: release
    runs-on: ubuntu-24.04
    container: node:24-alpine
    timeout-minutes: 90
    defaults:
      run:
        shell: sh
    steps:
      - run: apk add git cargo build-base opencl-headers opencl-icd-loader pocl
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: package
      - run: npm ci --ignore-scripts
      - run: tar -xzf opencl-napi-*.tgz --strip-components=1 package/dist package/prebuilds
      - run: node scripts/test.mjs
      - run: OPENCL_NAPI_TARBALL=$(ls "$PWD"/*.tgz) node scripts/test.mjs __test__/package/install.test.mjs __test__/package/loading.test.mjs
