// Tells Oclgrind's reports from the rest of a process's standard error.

/** A line of a kernel's source. `label` is the name that `#line` gave its unit. */
export interface Site {
  label: string
  line: number
  column: number
}

export interface Report {
  /** Oclgrind's first line, without the address, which differs between work-items. */
  message: string
  kernel: string
  /** The global id of the first work-item that it names, such as `3,0,0`. */
  item?: string
  /** A race has two. */
  sites: Site[]
}

function parseReport([heading = '', ...details]: string[]): Report {
  const first = (pattern: RegExp): string | undefined => details.map((line) => pattern.exec(line)?.[1]).find(Boolean)
  const sites = details.flatMap((detail) => {
    const [, line, column, label = ''] = /^\tAt line (\d+)(?: \(column (\d+)\))? of (.*):$/.exec(detail) ?? []
    return Number(line) > 0 ? { label, line: Number(line), column: Number(column ?? 0) } : []
  })
  const message = heading.replace(/ at (\w+ memory) address 0x\w+/, ' in $1').replace(/ address 0x\w+/, '')
  return { message, kernel: first(/^\tKernel:\s*(.*)/) ?? '', item: first(/Global\(([\d,]+)\)/), sites }
}

/**
 * A report is an empty line, a heading, and lines that begin with a tab, of which the first names the kernel. So two
 * lines are held back until the next shows what they are.
 */
export class ReportFilter {
  private held: string[] = []
  private report: string[] | undefined
  private partial = ''

  constructor(
    private readonly onReport: (report: Report) => void,
    private readonly onOther: (text: string) => void,
  ) {}

  write(text: string): void {
    const lines = (this.partial + text).split('\n')
    this.partial = lines.pop() ?? ''
    for (const line of lines) this.take(line)
  }

  /** Passes on what is held back. Oclgrind writes a report at once, so none is cut by a pause. */
  flush(): void {
    this.endReport()
    this.onOther(
      this.held
        .splice(0)
        .map((line) => `${line}\n`)
        .join('') + this.partial,
    )
    this.partial = ''
  }

  private take(line: string): void {
    if (this.report && line.startsWith('\t')) {
      this.report.push(line.trimEnd())
      return
    }
    this.endReport()
    if (line.startsWith('\tKernel:') && this.held.length > 0) {
      this.report = [(this.held.pop() as string).trimEnd(), line.trimEnd()]
      this.held = this.held.filter((earlier) => earlier.trim() !== '')
    } else {
      this.held.push(line)
    }
    while (this.held.length > (this.report ? 0 : 2)) this.onOther(`${this.held.shift()}\n`)
  }

  private endReport(): void {
    if (this.report) this.onReport(parseReport(this.report))
    this.report = undefined
  }
}
