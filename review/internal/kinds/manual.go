package kinds

const (
	// work is what a criterion can speak of without speaking of what the product does.
	work   = `(?:(?:` + theWork + `|(?:the )?(?:new |final )?(?:designs?|ui|ux|copy|wording|layout)) )?` + be
	people = `(?:(?:an?|the|our|at least|one|two|another|\d) )*(?:[\w-]+ )?(?:team|designers?|design|owners?|po|pm|qa|ux|leads?|maintainers?|reviewers?|` +
		`stakeholders?|security|legal|product|peers?|engineers?|developers?|architects?|team members?|someone|somebody|human|@[\w/-]+)`
	checked  = `(?:tested|verified|checked|inspected|validated|confirmed)`
	realSite = `(?:an? |the |real |both )*(?:staging|production|prod|phones?|mobile|devices?|tablets?|ios|android|chrome|firefox|safari|edge|(?:all )?major browsers)\b.*`
	isDone   = `(?: ` + be + `(?:done|complete|completed|passed|passes|obtained|received|approved|performed|given))?`
)

// saidOfTheWork has no pattern with a free subject, which "A refund is signed off by a manager" would match.
var saidOfTheWork = clause(
	work+`(?:(?:reviewed|tested) and )?(?:signed[- ]off|approved|reviewed|accepted|demoed|demonstrated|`+checked+`) (?:by|with|to) `+people,
	work+`(?:(?:peer|code)[- ]reviewed|reviewed|signed[- ]off)(?: and (?:approved|merged))?`,
	`(?:an? |the )?(?:peer|code|design|qa|ux|legal|security|po|product owner|stakeholder|accessibility|manual|exploratory)[- ]`+
		`(?:sign-?off|review|approval|testing|qa|verification)`+isDone,
	`(?:sign-?off|approval) (?:by|from) `+people+isDone,
	people+` (?:has |have )?(?:sign(?:s|ed) off|approve[sd]|review(?:s|ed))(?: (?:on )?`+theWork+`| (?:on )?the design)?`,
	work+`(?:(?:manually|visually) `+checked+`|`+checked+` (?:manually|visually|by hand))(?: .*)?`,
	work+checked+` (?:on|in|against) `+realSite,
	`(?:(?:`+theWork+`|the \w+(?: \w+)?) )?`+modal+`looks? (?:right|good|correct|fine|ok|great|polished)(?: (?:on|in|at) .*)?`,
	work+`(?:deployed|released|merged|rolled out) (?:to|into|on) (?:the )?(?:staging|production|prod|main|master)(?: environment| branch)?`,
	`(?:(?:`+theWork+`|the (?:ui|layout|page|screen)) )?`+modal+`match(?:es)? the (?:figma(?: designs?)?|mock-?ups?|wireframes?)`,
	`screenshots? `+be+`(?:attached|included|added)(?: (?:to|in) the (?:pr|pull request))?`,
	theWork+` `+modal+`follows? (?:the |our )?(?:project(?:'s)? |team(?:'s)? |existing |coding |code )*(?:style(?: guide(?:lines)?)?|conventions|standards|guidelines)`,
)

func readManual(text string) []Part {
	if !saidOfTheWork.MatchString(text) {
		return nil
	}
	return []Part{{Kind: Manual}}
}
