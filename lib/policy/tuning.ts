// Every number that the policy goes by, with the reason for its value. Sizes are tokens unless the name says otherwise.

/** For how many steps after its last use each thing is still needed. Most reuse in recorded sessions falls within these. */
export const STEPS_NEEDED = {
  result: 6,
  file: 30,
  mcpTool: 30,
  report: 40,
  fetchedBackAtLimit: 30,
  fetchedBack: 50,
  digest: 56,
  quotedEdit: 150,
  discussion: 120,
}
/** For this first share of those steps a thing is in hand, and not merely recent: reuse is densest just after a use. */
export const IN_HAND_SHARE = 0.25
/** A prompt that moves the work on by one shift ages everything as much as this many steps. */
export const STEPS_PER_SHIFT = 10
/** A prompt up to this many characters may well be a follow-up, so it shifts the work half as far as a longer one. */
export const FOLLOW_UP_LENGTH = 200
/** A prompt of up to this many bytes, with no number in it, is taken for a go-ahead, and shifts nothing. */
export const GO_AHEAD_BYTES = 30
/** Of a run of go-aheads, this many stay with the instruction before them, since one may be an instruction too. */
export const GO_AHEADS_KEPT = 3
/** The files and images of a prompt are in hand until later prompts have shifted the work this far. */
export const TASK_SHIFTS = 2
/** Research has been put to use after this many writes, or once prompts have shifted the work this far. */
export const RESEARCH_USED_AFTER = { writes: 3, shifts: 1 }
/** Fetching back shows that we took too much, so every span grows by this share each time that their count doubles. */
export const CAUTION_PER_DOUBLING = 0.1
/** A file that is named further into a prompt than this many characters is part of a paste, and not pointed at. */
export const POINTING_LENGTH = 4000

/** A brief is over once its work has been committed, and prompts have then shifted the work this far. */
export const BRIEF_SHIFTS = 4
/** A plan or a review that was only said is over after this many shifts, commit or none. */
export const SAID_BRIEF_SHIFTS = 8
/** A skill or a command is being followed until later prompts have shifted the work this far. */
export const PROCEDURE_SHIFTS = 3
/**
 * What is carried may take this share of the room under the upper limit, and no more than `mostTokens`, since every
 * request pays for it. Lines on deeds, and what only looks like a brief, each get at most a share of that.
 * Calls that only may have acted, or were routine, get a few lines.
 */
export const CARRIED = {
  shareOfRoom: 0.25,
  mostTokens: 20_000,
  shareForDeeds: 0.15,
  shareForGuesses: 0.4,
  forMinorDeeds: 400,
}
/** This many characters stay of an option that a short answer picks, and of the question. */
export const OPTION_LENGTH = 400
/** What a prompt points at may be fetched as late as this many pointing prompts on. */
export const POINTING_PROMPTS = 3
/** A prompt with more paths, or more numbers, than this is a paste or a listing. */
export const MOST_POINTED_AT = 8
/** A plan may be talked over before work begins, so this many of the model's last lists count as part of it. */
export const RECENT_PROPOSALS = 2
/** With no other sign, only the first few texts that the model fetches after a prompt are taken for its ticket. */
export const GUESSES_PER_TURN = 2
/** A ticket has at least this many characters in sentences, and this share of it is, even inside JSON. */
export const PROSE = { leastLength: 100, leastShare: 0.2 }
/** Fewer items than this are an aside, and not a plan. */
export const LEAST_LIST_ITEMS = 3

/** A result is known again by a few lines of a telling length. Only the latest messages are searched, to bound the work. */
export const REFETCH = { sampledLines: 5, shortestLine: 12, longestLine: 200, messagesSearched: 600 }

/** The protected tail is capped, so that a few huge results cannot make everything unprunable. */
export const TAIL_CAP = { tokens: 20_000, shareOfLimit: 0.15 }
/** In view, a prompt under this size keeps its paste. */
export const PASTE_TOKENS = 2000
/** Without its paste, a prompt keeps this many characters at each end, and at most this many of the words in between. */
export const PASTE_KEEPS = { atEachEnd: 300, between: 4000 }
/** An error, or a call's arguments, are worth a stub of their own only above these sizes, and a result only to free this much. */
export const WORTH_A_STUB = { error: 200, arguments: 400, result: 50 }

/** Under this a request is mostly frame and tail. It grows with the window's square root, up to a share of the upper limit. */
export const LOWER_LIMIT = { tokens: 24_000, inWindow: 200_000, mostShareOfUpper: 0.6 }
/** A small window has little room to give away, so there the upper limit is a larger share of it. */
export const UPPER_LIMIT = { share: 0.8, leastTokens: 100_000, mostShare: 0.9 }
/**
 * The host decides to compact before we are asked, so the upper limit leaves room under its threshold: for the model's
 * next reply. It is wide on a host that counts that step's results too, and while the provider has confirmed no size.
 */
export const HEADROOM = { forReply: 0.1, wide: 0.15, mostTokens: 24_000 }

/** Planning is most of our time, and batches are dozens of requests apart, so with a warm cache it is done only this often. */
export const PLAN_EVERY_REQUESTS = 4
/** Even a free rewrite costs the model its reasoning after the change, so a batch has to free this much. */
export const WORTH_A_BATCH = { tokens: 1000, shareOfRequest: 0.05 }
/**
 * A batch must pay for itself within this share of the requests since the last one. Under steady growth a half is
 * cheapest; a little less allows for the session ending first.
 */
export const PAYBACK_SHARE = 0.4
/**
 * Any turn may be the session's last. So a batch may cost what the session has saved and this share of its bill; the
 * rest must be won back within this share of the requests that it has had, since one that is long seldom ends at once.
 */
export const STAKE = { shareOfBill: 0.015, shareOfRequests: 0.2 }
/** How fast a session grows is judged by this many requests. */
export const GROWTH_OVER_REQUESTS = 8

/** To count as reaching a cheaper price tier, a batch must land under this share of its edge, or it is soon back over. */
export const UNDER_PRICE_EDGE = 0.9

/** An emergency batch aims this far from the floor (0) to the limit (1), so that the next is many requests away. */
export const EMERGENCY_AIM = 0.25
/**
 * It takes what the model is working from only to get under this share of the room between the frame and the limit.
 * Landing any higher, the next rewrite would come so soon that it costs more than fetching a few results back. The work
 * in hand is no smaller in a small window, so there it keeps up to `tokens`, within `mostShare`.
 */
export const ENOUGH_UNDER_LIMIT = { share: 0.5, tokens: 30_000, mostShare: 0.6 }
/** The ages, in steps, from which it shrinks digests, the gentlest first. A routine batch waits for `STEPS_NEEDED.digest`. */
export const SHRINK_UNDER_PRESSURE = [36, 10] as const
/** A batch that is free, since the cache is cold, goes as deep into finished work from this share of the limit on. */
export const LIMIT_IN_SIGHT = 0.7
/** One that would free less than this share of the limit is not worth its rewrite. */
export const LEAST_EMERGENCY_GAIN = 0.05
/** One that lands above this share of the limit has gained little, and starts a cooldown. */
export const LITTLE_GAIN_ABOVE = 0.85
/** A cooldown lasts this many requests, or until there is this much more to prune, or the floor or limit moves this much. */
export const COOLDOWN = { requests: 10, growth: 1.2, change: 0.1 }
/** Over a limit that no batch can get under, finished work still goes once it is this share of the request. */
export const OVER_LIMIT_BATCH_SHARE = 0.25
/** What only opencode's compaction can take is worth leaving to it from this share of the room on. */
export const WORTH_COMPACTING_SHARE = 0.25
/** A batch for a cap on bytes or on images lands at this share of the cap, so that the next is many screenshots away. */
export const MEDIA_CAP_AIM = 0.5

/** A summary may take this share of the room above the floor. Under `leastTokens` it could say nothing. */
export const SUMMARY_SIZE = { shareOfRoom: 0.2, leastTokens: 300 }
/** What a summary frees stays out for good, but the session may end, so it must pay for its call within this many requests. */
export const SUMMARY_PAYBACK_REQUESTS = 30
/** The summariser reads results in full for up to this many times its own budget. Their findings it always gets. */
export const ORIGINALS_PER_SUMMARY = 1.5
/**
 * A summary is asked for on top of the cached prefix if its input then costs at most this share: the rest allows for the
 * session's model thinking longer. A call that finds under `shareCached` of what we expected in the cache is the last.
 */
export const ON_PREFIX = { shareOfPrice: 0.7, shareCached: 0.5 }
/** A summary is begun when this share of the limit is in use, and the rest is this few requests away at the recent rate. */
export const SUMMARY_AHEAD = { shareOfLimit: 0.75, requests: 3 }
/** A recalled page takes at most this share of the room, so that the model can hold it beside the one before. */
export const RECALL_PAGE = { shareOfRoom: 1 / 3, leastBytes: 1024 }

/** What a handoff says of where the work stands: few enough lines for a person to check at a glance. */
export const HANDOFF = {
  answerLength: 1600,
  answerLines: 10,
  latestCalls: 5,
  latestChecks: 3,
  files: 25,
  linesOfWords: 40,
  twinsDifferBy: 0.03,
  pageTokens: 1500,
  summaryTokens: 800,
}

/**
 * MCP tools are loaded on demand once their schemas take more than `onDemandAbove`; under that, a load or two would cost
 * more than they do. A session is expected to go on for as many requests as it has had, and at least `requestsAhead`.
 * A load may take `shareOfRoom` of what no batch needs of the window, so that there is room left to work.
 */
export const MCP_TOOLS = { onDemandAbove: 10_000, requestsAhead: 20, shareOfRoom: 0.75 }
/**
 * Whatever is loaded next, a session may cost this share more than with no plugin. A short one may cost a rewrite of its
 * frame and of this many `tokens`, or no load could be risked at all. To hide more while the cache is warm, it must stay
 * within `shareToRaise` of that.
 */
export const MCP_STAKE = { shareOfBill: 0.3, tokens: 50_000, shareToRaise: 0.5 }

/** A model that has passed over this many nudges in a row is not going to follow the next. */
export const NUDGES_IGNORED = 3
/** From this share of the limit on, a nudge may come at any point in a turn. */
export const NUDGE_NEAR_LIMIT = 0.85
/** A compress call costs a request and a rewrite, so a nudge needs this much that could go. */
export const WORTH_A_NUDGE = { tokens: 2000, shareOfRequest: 0.2 }
