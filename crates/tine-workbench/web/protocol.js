// The shapes of what `tine-requests` and the server take and answer. Only the type checker reads
// this file.

/** @typedef {[from: number, to: number]} Span In UTF-16 units, as strings are indexed. */
/** @typedef {[from: number, to: number, style: string]} Mark */

/** @typedef {{ name: string, text: string, constants: Record<string, string>, files: Record<string, string> | null }} Subject */
/** @typedef {{ span: Span, text: string }} Edit */
/** @typedef {{ subject: Subject, target: string }} Question */

/**
 * @typedef {object} Options
 * @property {AbortSignal} [signal] Abandons the work.
 * @property {AbortSignal} [stop] Asks the work to answer with what it knows.
 * @property {(states: number) => void} [progress]
 * @property {string} [queue] In the static page, calls of one queue share a worker.
 */

/**
 * @typedef {object} Hello
 * @property {{ identity: string, files: string[], algorithms: string[] }} [server]
 * @property {{ name: string, summary: string, text: string }[]} examples
 * @property {string[]} modes
 */

/**
 * @typedef {object} FileState
 * @property {string} text
 * @property {string | null} version Null if there is no file.
 * @property {string | null} original Its bytes in Base64, unless they are just its text.
 */

/**
 * @typedef {object} Problem
 * @property {"error" | "warning"} severity
 * @property {string} message
 * @property {string | null} help
 * @property {number | null} line
 * @property {Span | null} span
 * @property {{ title: string, edits: Edit[] } | null} repair
 */

/**
 * @typedef {object} Faults
 * @property {Problem[]} problems
 * @property {boolean} blames_constants With its own constants the model would have no error.
 */

/** @typedef {{ name: string, parameters: [name: string, value: string][] }} Definition */

/**
 * @typedef {object} Analysis
 * @property {Mark[]} tokens
 * @property {Problem[]} problems
 * @property {Span[]} folds
 * @property {boolean} blames_constants
 * @property {boolean} valid
 * @property {Definition[]} composites
 * @property {Definition[]} processes
 * @property {string | null} target The default one.
 * @property {[name: string, value: string][]} constants
 */

/** @typedef {"holds" | "violated" | "unknown"} Verdict */

/**
 * @typedef {object} Result
 * @property {string} kind
 * @property {string | null} property
 * @property {string | null} fairness
 * @property {Verdict} verdict
 * @property {string} states
 * @property {string | null} transitions
 * @property {number | null} steps The length of its run, if it has one.
 * @property {unknown} counterexample What the animator needs to replay that run.
 * @property {string | null} reason Why it is unknown.
 * @property {string} headline
 * @property {string[]} evidence
 */

/**
 * @typedef {object} Report
 * @property {boolean} blames_constants
 * @property {Verdict} verdict
 * @property {Result[]} results
 * @property {string[]} notes
 * @property {Problem[]} problems
 */

/**
 * @typedef {object} Figures
 * @property {string[]} schedulers
 * @property {string[][]} rows What is measured, and then its value under each scheduler.
 * @property {string[]} notes
 * @property {string | null} svg
 */

/**
 * @typedef {object} Step
 * @property {unknown} move
 * @property {unknown} identity What finds it again after an edit.
 * @property {string} name
 * @property {string | null} leads Which of its action's outcomes it is.
 * @property {string} changes
 */

/**
 * @typedef {object} Run
 * @property {string} title
 * @property {Step[]} steps With any that were undone.
 * @property {number | null} cycle
 * @property {string | null} fault
 */

/**
 * @typedef {object} Animated
 * @property {{ name: string, whole: boolean }[]} processes
 * @property {string[]} fluents
 * @property {string[]} menus
 * @property {number} longest
 */

/** @typedef {Run & Animated} OpenAnimation */

/**
 * @typedef {object} Local
 * @property {number | null} state Null in ERROR.
 * @property {string} name
 * @property {Span | null} span
 * @property {number | null} from Its state before the last step, if it took part.
 */

/**
 * @typedef {object} Situation
 * @property {"running" | "deadlock" | "ended" | "failed"} status
 * @property {Local[]} processes
 * @property {string[]} fluents The true ones.
 * @property {{ step: number, assert: string }[]} broken The safety asserts that the run breaks.
 * @property {{ name: string, outcomes: Step[], unlisted: number }[]} choices
 * @property {Step[]} automatic The steps outside the menu that would come next.
 * @property {number} unlisted
 * @property {Step | null} random A possible step, drawn by the model's weights.
 */

/** @typedef {{ name: string, activity: "thinking" | "waiting" | "eating", waits_for: number[] }} Client */

/**
 * @typedef {object} Fork
 * @property {[number, number]} between
 * @property {number | null} holder
 * @property {boolean | null} dirty
 * @property {number | null} request_token
 * @property {number | null} precedence
 */

/** @typedef {{ clients: Client[], forks: Fork[], deadlock: number[] | null }} Table */

/**
 * @typedef {object} DinnerView
 * @property {Table} table
 * @property {{ meals: number, worst_wait: { secs: number, nanos: number }, most_overtaken: number }[]} tallies
 * @property {number} actions
 * @property {string | null} last_action
 * @property {string | { deadlock?: number[], failed?: string } | null} outcome
 */

/** @typedef {{ title: string, exact: number, points: [number, number][] }} Curve */

/**
 * @typedef {object} AreaView
 * @property {number} bag
 * @property {([number, number] | null)[]} workers
 * @property {{ from: number, to: number, height: number, worker: number }[]} rectangles
 * @property {"stopped" | { failed: string } | { area: number, error: number, tasks: number } | null} outcome
 */

export {};
