// Talks to the fault driver from the process that has it loaded. Each function gives its books:
// `{ live, badReleases, failed, longestLaunch, calls: { clCreateBuffer: 3, ... } }`.

const { getPlatforms } = require('../../index.js')

const order = (code) => JSON.parse(Buffer.from(getPlatforms()[0].getInfo(code)))

exports.read = () => order(0xf0000000)
/** Strikes the nth call from now; 0 for none. */
exports.strike = (nth) => order(0xf1000000 + nth)
/** Reports the next commands that complete as failed. */
exports.failEvents = (count) => order(0xf2000000 + count)
/** Has the next launches, fills and copies fail as on AMD's driver, where only their own events show it. */
exports.loseCommands = (count) => order(0xf4000000 + count)
/** Resets the device, which ends all contexts that there are. */
exports.reset = () => order(0xf5000000)
/** Sends the latest context a notification, from another thread. */
exports.notify = () => order(0xf3000000)

/** The books, once all handles are released or two seconds have passed. */
exports.settled = async () => {
  for (const end = Date.now() + 2000; exports.read().live > 0 && Date.now() < end; ) {
    await new Promise((resolve) => setTimeout(resolve, 1))
  }
  return exports.read()
}
