PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-29 10:58:35');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-29 10:58:35');
INSERT INTO goose_db_version VALUES(3,2,1,'2026-12-29 10:58:35');
CREATE TABLE receipts (
    repo   TEXT NOT NULL,
    seq    BIGINT NOT NULL,
    row_id TEXT NOT NULL,
    id     TEXT NOT NULL,
    verb   TEXT NOT NULL,
    entry  TEXT NOT NULL,
    hash   TEXT NOT NULL,
    PRIMARY KEY (repo, seq),
    UNIQUE (repo, row_id, id)
);
INSERT INTO receipts VALUES('github:77',1,'1','tie-12ae32cb1ec02d01','tie','{"seq":1,"at":"2026-12-29T10:58:36.56329318Z","row":"1","id":"tie-12ae32cb1ec02d01","verb":"tie","by":"","subject":"wave/1-feature","previous":""}','721a5cf4b90e292805d55745bf09c937f34810ed744d7fb2899be7beb329fd0c');
INSERT INTO receipts VALUES('github:77',2,'1','first-lock','lock','{"seq":2,"at":"2026-12-29T10:58:36.563834483Z","row":"1","id":"first-lock","verb":"lock","by":"","issue":{"source":"#1","body":"## Acceptance criteria\n\nGiven a reader with a loan:\n- When I renew it, then the feature is there\n  - probe: `sh run-tests.sh feature`\n- When I renew it twice, then I am refused\n","title":"A feature"},"previous":"721a5cf4b90e292805d55745bf09c937f34810ed744d7fb2899be7beb329fd0c"}','ea79b973f1a036d696f6e2819ceac852b9897c074a464e0aee80f235a08999de');
INSERT INTO receipts VALUES('github:77',3,'1','f2qtlhttm7vasojj','review','{"seq":3,"at":"2026-12-29T10:58:37.092127885Z","row":"1","id":"f2qtlhttm7vasojj","verb":"review","by":"","words":"Changes requested: 3 blocking findings, 0 of 3 criteria met","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","review":{"digest":"e7d23ea04230856014366ea5a1e4abb265374d0679d1256d13b44e3a918d1d95","inputs":"5e0baa6834783757a11f7a575ea9b48e2a1316670f9ee23453b09cc5e212edaf","outcome":"changes-requested","iteration":1,"branch":"wave/1-feature","base":"main","anchor":"c75c411a7ea320ace00cb0f06504a1403399ae4c","blocked":["criterion-unproven"],"needs":{"acceptance":true}},"previous":"ea79b973f1a036d696f6e2819ceac852b9897c074a464e0aee80f235a08999de"}','e827fd00b087acc8417ac00527d197597e197457e147a59c3b694d6faa3fd318');
INSERT INTO receipts VALUES('github:77',4,'1','comment-1003-0-1','vouch','{"seq":4,"at":"2026-12-29T10:58:37.538611116Z","row":"1","id":"comment-1003-0-1","verb":"vouch","by":"writer","subject":"1","content":"3c8480528b06d7405cfbd06c282a284db825c14ac4cc9d4610b04b1c1acb9c00","previous":"e827fd00b087acc8417ac00527d197597e197457e147a59c3b694d6faa3fd318"}','b05260e24e4c37efc6428c6b2f61acdc95edaefa790268489685bbae13cfbe2e');
INSERT INTO receipts VALUES('github:77',5,'1','comment-1003-0','ask','{"seq":5,"at":"2026-12-29T10:58:37.836100753Z","row":"1","id":"comment-1003-0","verb":"ask","by":"writer","content":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","previous":"b05260e24e4c37efc6428c6b2f61acdc95edaefa790268489685bbae13cfbe2e"}','4e375b59e1b61c0b6a25bcba3b3e920decbb8216ba99157977103804512f4b22');
INSERT INTO receipts VALUES('github:77',6,'1','e3kvgq77d7oul5kg','review','{"seq":6,"at":"2026-12-29T10:58:38.654169593Z","row":"1","id":"e3kvgq77d7oul5kg","verb":"review","by":"","words":"Changes requested: 2 blocking findings, 1 of 3 criteria met","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","review":{"digest":"6f8de7419a2b10732f232240b0cd15b562e3617c6f83369a828a57bff0369cde","inputs":"25ea0127ef797e2a8ff7e6c6135cc9fb0093b19995658b8011f59959c7844c71","outcome":"changes-requested","iteration":2,"branch":"wave/1-feature","base":"main","anchor":"c75c411a7ea320ace00cb0f06504a1403399ae4c","blocked":["criterion-unproven"],"needs":{"acceptance":true}},"previous":"4e375b59e1b61c0b6a25bcba3b3e920decbb8216ba99157977103804512f4b22"}','f165b2643010eda88694ecad758bfb4050eb324f7526a1b8c96bdef16fbadd8f');
INSERT INTO receipts VALUES('github:77',7,'1','comment-1005-0','attest','{"seq":7,"at":"2026-12-29T10:58:39.457526856Z","row":"1","id":"comment-1005-0","verb":"attest","by":"maintainer","words":"seen","subject":"Given a reader with a loan:","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","previous":"f165b2643010eda88694ecad758bfb4050eb324f7526a1b8c96bdef16fbadd8f"}','67e6db00c3c9b6c91a04419579ed8e601864e3a385901cbfbef7b0299a0b43e0');
INSERT INTO receipts VALUES('github:77',8,'1','comment-1005-1','attest','{"seq":8,"at":"2026-12-29T10:58:39.484890755Z","row":"1","id":"comment-1005-1","verb":"attest","by":"maintainer","words":"I was refused","subject":"When I renew it twice, then I am refused","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","previous":"67e6db00c3c9b6c91a04419579ed8e601864e3a385901cbfbef7b0299a0b43e0"}','668281f9609ec14e80845a8b50454bc3b0961b8fb45f0f3e036ce767c68fa6cf');
INSERT INTO receipts VALUES('github:77',9,'1','lj3ismr4vizmgof7','review','{"seq":9,"at":"2026-12-29T10:58:40.825841729Z","row":"1","id":"lj3ismr4vizmgof7","verb":"review","by":"","words":"Approved: 3 of 3 criteria met","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","review":{"digest":"fc7f0790e0d49e0333906e2b5637d0cf04de14bd2557d7ba43e2e25b0ba04aff","inputs":"2f64baa54f5c69940d9ec6421f714685f98f02fec1d347303c5625b7b08ea261","outcome":"approve","iteration":3,"branch":"wave/1-feature","base":"main","anchor":"c75c411a7ea320ace00cb0f06504a1403399ae4c","needs":{"acceptance":true}},"previous":"668281f9609ec14e80845a8b50454bc3b0961b8fb45f0f3e036ce767c68fa6cf"}','1d06e9f39a1fa61b03dc498324ae860a961b977051b14e067192abf18850db37');
INSERT INTO receipts VALUES('github:77',10,'1','comment-1007-0','accept','{"seq":10,"at":"2026-12-29T10:58:41.822866646Z","row":"1","id":"comment-1007-0","verb":"accept","by":"maintainer","words":"looks right","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","previous":"1d06e9f39a1fa61b03dc498324ae860a961b977051b14e067192abf18850db37"}','d07ace27e4cba68ac99bf97a3da388ba3d8cdc8db4b6ee75d553a17ad5d6af42');
CREATE TABLE chains (
    repo TEXT PRIMARY KEY,
    seq  BIGINT NOT NULL,
    hash TEXT NOT NULL
);
INSERT INTO chains VALUES('github:77',10,'d07ace27e4cba68ac99bf97a3da388ba3d8cdc8db4b6ee75d553a17ad5d6af42');
CREATE TABLE records (
    digest TEXT PRIMARY KEY,
    repo   TEXT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO records VALUES('e7d23ea04230856014366ea5a1e4abb265374d0679d1256d13b44e3a918d1d95','github:77','{"schemaVersion":1,"id":"f2qtlhttm7vasojj","row":"1","branch":"wave/1-feature","base":"main","iteration":1,"anchor":"c75c411a7ea320ace00cb0f06504a1403399ae4c","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","changedFiles":["feature.sh","tests/feature.sh"],"content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","summary":{"subject":"Add the feature","linesAdded":3,"linesRemoved":0,"touches":["behaviour","tests"]},"outcome":"changes-requested","headline":"Changes requested: 3 blocking findings, 0 of 3 criteria met","verdict":{"verdict":"changes-requested","branchReviewed":"wave/1-feature","riskClass":"isolated-refactor","workerReportDigest":"The worker sent no report.","acVerification":[{"ac":"Given a reader with a loan:","met":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 1 sh run-tests.sh \u003cthe test\u003e"},{"ac":"When I renew it, then the feature is there","met":"partial","evidence":"No probe: the issue''s probe wasn''t run, because its author has no write access. Add to a commit message: Proves: 2 sh run-tests.sh \u003cthe test\u003e"},{"ac":"When I renew it twice, then I am refused","met":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 3 sh run-tests.sh \u003cthe test\u003e"}],"reviewerFocusItems":["(blocking) Criterion 1, \"Given a reader with a loan:\", is unproven. No probe: neither the issue nor a Proves: line names one. Write a test that fails without the change, and name it in a commit message: Proves: 1 sh run-tests.sh \u003cthe test\u003e","(blocking) Criterion 2, \"When I renew it, then the feature is there\", is unproven. No probe: the issue''s probe wasn''t run, because its author has no write access. Write a test that fails without the change, and name it in a commit message: Proves: 2 sh run-tests.sh \u003cthe test\u003e","(blocking) Criterion 3, \"When I renew it twice, then I am refused\", is unproven. No probe: neither the issue nor a Proves: line names one. Write a test that fails without the change, and name it in a commit message: Proves: 3 sh run-tests.sh \u003cthe test\u003e"],"lintTestSummary":"tests: 2 passed","gitStateSane":true},"criteria":[{"text":"Given a reader with a loan:","status":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 1 sh run-tests.sh \u003cthe test\u003e"},{"text":"When I renew it, then the feature is there","status":"partial","evidence":"No probe: the issue''s probe wasn''t run, because its author has no write access. Add to a commit message: Proves: 2 sh run-tests.sh \u003cthe test\u003e"},{"text":"When I renew it twice, then I am refused","status":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 3 sh run-tests.sh \u003cthe test\u003e"}],"findings":[{"key":"criterion-unproven-6ebc6e","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 1, \"Given a reader with a loan:\", is unproven. No probe: neither the issue nor a Proves: line names one.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 1 sh run-tests.sh \u003cthe test\u003e","disposition":"open","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"},{"key":"criterion-unproven-b0430b","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 2, \"When I renew it, then the feature is there\", is unproven. No probe: the issue''s probe wasn''t run, because its author has no write access.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 2 sh run-tests.sh \u003cthe test\u003e","disposition":"open","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"},{"key":"criterion-unproven-c9c22a","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 3, \"When I renew it twice, then I am refused\", is unproven. No probe: neither the issue nor a Proves: line names one.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 3 sh run-tests.sh \u003cthe test\u003e","disposition":"open","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"}],"checks":"tests: 2 passed","risk":{"derived":"isolated-refactor","high":false,"userFacing":{"score":0,"reasons":[]},"lastingEffects":{"score":0,"reasons":[]},"breakage":{"score":0,"reasons":[]},"reach":{"score":1,"reasons":["changes code in 1 folder: ."]}},"runs":[{"command":"sh run-tests.sh","dir":".","tree":"head","purpose":"verify tests","worktree":"/tmp/wavegate-server/worktrees/2108080260/wavegate-probe-solo-1-i1","exitCode":0,"startMs":283,"durationMs":115,"tests":{"passed":2,"failed":0,"skipped":0},"output":"TAP version 13\nok - double\nok - feature"},{"command":"sh run-tests.sh tests/feature.sh","dir":".","tree":"head","purpose":"look for a probe","worktree":"/tmp/wavegate-server/worktrees/2108080260/wavegate-probe-solo-1-i1","exitCode":0,"startMs":419,"durationMs":42,"tests":{"passed":0,"failed":0,"skipped":0},"output":"TAP version 13"}],"siblings":[],"sandbox":"bubblewrap 0.12.0","startedAt":"2026-12-29T10:58:36.594159785Z","durationMs":479}');
INSERT INTO records VALUES('6f8de7419a2b10732f232240b0cd15b562e3617c6f83369a828a57bff0369cde','github:77','{"schemaVersion":1,"id":"e3kvgq77d7oul5kg","row":"1","branch":"wave/1-feature","base":"main","iteration":2,"anchor":"c75c411a7ea320ace00cb0f06504a1403399ae4c","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","changedFiles":["feature.sh","tests/feature.sh"],"content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","summary":{"subject":"Add the feature","linesAdded":3,"linesRemoved":0,"touches":["behaviour","tests"]},"outcome":"changes-requested","headline":"Changes requested: 2 blocking findings, 1 of 3 criteria met","verdict":{"verdict":"changes-requested","branchReviewed":"wave/1-feature","riskClass":"isolated-refactor","workerReportDigest":"The worker sent no report.","acVerification":[{"ac":"Given a reader with a loan:","met":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 1 sh run-tests.sh \u003cthe test\u003e"},{"ac":"When I renew it, then the feature is there","met":"met","evidence":"`sh run-tests.sh feature`, chosen by the issue, passes at the head (1 passed) and fails on the control (feature)."},{"ac":"When I renew it twice, then I am refused","met":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 3 sh run-tests.sh \u003cthe test\u003e"}],"reviewerFocusItems":["(blocking) Criterion 1, \"Given a reader with a loan:\", is unproven. No probe: neither the issue nor a Proves: line names one. Write a test that fails without the change, and name it in a commit message: Proves: 1 sh run-tests.sh \u003cthe test\u003e","(blocking) Criterion 3, \"When I renew it twice, then I am refused\", is unproven. No probe: neither the issue nor a Proves: line names one. Write a test that fails without the change, and name it in a commit message: Proves: 3 sh run-tests.sh \u003cthe test\u003e"],"lintTestSummary":"tests: 2 passed","gitStateSane":true},"criteria":[{"text":"Given a reader with a loan:","status":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 1 sh run-tests.sh \u003cthe test\u003e"},{"text":"When I renew it, then the feature is there","status":"met","evidence":"`sh run-tests.sh feature`, chosen by the issue, passes at the head (1 passed) and fails on the control (feature).","probe":"sh run-tests.sh feature","chosenBy":"issue"},{"text":"When I renew it twice, then I am refused","status":"partial","evidence":"No probe: neither the issue nor a Proves: line names one. Add to a commit message: Proves: 3 sh run-tests.sh \u003cthe test\u003e"}],"findings":[{"key":"criterion-unproven-6ebc6e","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 1, \"Given a reader with a loan:\", is unproven. No probe: neither the issue nor a Proves: line names one.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 1 sh run-tests.sh \u003cthe test\u003e","disposition":"open","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"},{"key":"criterion-unproven-c9c22a","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 3, \"When I renew it twice, then I am refused\", is unproven. No probe: neither the issue nor a Proves: line names one.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 3 sh run-tests.sh \u003cthe test\u003e","disposition":"open","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"}],"since":{"iteration":1,"new":[],"open":["criterion-unproven-6ebc6e","criterion-unproven-c9c22a"],"resolved":[{"key":"criterion-unproven-b0430b","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 2, \"When I renew it, then the feature is there\", is unproven. No probe: the issue''s probe wasn''t run, because its author has no write access.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 2 sh run-tests.sh \u003cthe test\u003e","disposition":"resolved","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"}],"unchecked":[]},"checks":"tests: 2 passed","risk":{"derived":"isolated-refactor","high":false,"userFacing":{"score":0,"reasons":[]},"lastingEffects":{"score":0,"reasons":[]},"breakage":{"score":0,"reasons":[]},"reach":{"score":1,"reasons":["changes code in 1 folder: ."]}},"runs":[{"command":"sh run-tests.sh feature","dir":".","tree":"head","purpose":"probe","worktree":"/tmp/wavegate-server/worktrees/3498397560/wavegate-probe-solo-1-i2","exitCode":0,"startMs":206,"durationMs":103,"tests":{"passed":1,"failed":0,"skipped":0},"output":"TAP version 13\nok - feature"},{"command":"sh run-tests.sh","dir":".","tree":"head","purpose":"verify tests","worktree":"/tmp/wavegate-server/worktrees/3748120463/wavegate-probe-solo-1-i2","exitCode":0,"startMs":251,"durationMs":114,"tests":{"passed":2,"failed":0,"skipped":0},"output":"TAP version 13\nok - double\nok - feature"},{"command":"sh run-tests.sh feature","dir":".","tree":"control","purpose":"probe","worktree":"/tmp/wavegate-server/worktrees/3181668849/wavegate-probe-solo-1-i2","exitCode":1,"startMs":417,"durationMs":83,"tests":{"passed":0,"failed":1,"skipped":0},"output":"TAP version 13\nnot ok - feature\n# at tests/feature.sh:2"},{"command":"sh run-tests.sh feature","dir":".","tree":"control","purpose":"probe","worktree":"/tmp/wavegate-server/worktrees/3181668849/wavegate-probe-solo-1-i2","exitCode":1,"startMs":510,"durationMs":107,"tests":{"passed":0,"failed":1,"skipped":0},"output":"TAP version 13\nnot ok - feature\n# at tests/feature.sh:2"},{"command":"sh run-tests.sh tests/feature.sh","dir":".","tree":"head","purpose":"look for a probe","worktree":"/tmp/wavegate-server/worktrees/3748120463/wavegate-probe-solo-1-i2","exitCode":0,"startMs":636,"durationMs":75,"tests":{"passed":0,"failed":0,"skipped":0},"output":"TAP version 13"}],"siblings":[],"sandbox":"bubblewrap 0.12.0","startedAt":"2026-12-29T10:58:37.880627197Z","durationMs":714}');
INSERT INTO records VALUES('fc7f0790e0d49e0333906e2b5637d0cf04de14bd2557d7ba43e2e25b0ba04aff','github:77','{"schemaVersion":1,"id":"lj3ismr4vizmgof7","row":"1","branch":"wave/1-feature","base":"main","iteration":3,"anchor":"c75c411a7ea320ace00cb0f06504a1403399ae4c","head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","changedFiles":["feature.sh","tests/feature.sh"],"content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118","summary":{"subject":"Add the feature","linesAdded":3,"linesRemoved":0,"touches":["behaviour","tests"]},"outcome":"approve","headline":"Approved: 3 of 3 criteria met","verdict":{"verdict":"approve","branchReviewed":"wave/1-feature","riskClass":"isolated-refactor","workerReportDigest":"The worker sent no report.","acVerification":[{"ac":"Given a reader with a loan:","met":"met","evidence":"Attested by maintainer: seen."},{"ac":"When I renew it, then the feature is there","met":"met","evidence":"`sh run-tests.sh feature`, chosen by the issue, passes at the head (1 passed) and fails on the control (feature)."},{"ac":"When I renew it twice, then I am refused","met":"met","evidence":"Attested by maintainer: I was refused."}],"reviewerFocusItems":[],"lintTestSummary":"tests: 2 passed","gitStateSane":true},"criteria":[{"text":"Given a reader with a loan:","status":"met","evidence":"Attested by maintainer: seen.","attested":true},{"text":"When I renew it, then the feature is there","status":"met","evidence":"`sh run-tests.sh feature`, chosen by the issue, passes at the head (1 passed) and fails on the control (feature).","probe":"sh run-tests.sh feature","chosenBy":"issue"},{"text":"When I renew it twice, then I am refused","status":"met","evidence":"Attested by maintainer: I was refused.","attested":true}],"findings":[],"since":{"iteration":2,"new":[],"open":[],"resolved":[{"key":"criterion-unproven-6ebc6e","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 1, \"Given a reader with a loan:\", is unproven. No probe: neither the issue nor a Proves: line names one.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 1 sh run-tests.sh \u003cthe test\u003e","disposition":"resolved","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"},{"key":"criterion-unproven-c9c22a","rule":"criterion-unproven","blocking":true,"effect":"change","severity":7,"path":"","line":0,"message":"Criterion 3, \"When I renew it twice, then I am refused\", is unproven. No probe: neither the issue nor a Proves: line names one.","impact":"Nothing shows that the branch does what the issue asks.","recommendation":"Write a test that fails without the change, and name it in a commit message:\nProves: 3 sh run-tests.sh \u003cthe test\u003e","disposition":"resolved","decision":"","content":"df82e80152551d78839cc1c35600696ece986f9abd2d3dd2c0f4f591e916a118"}],"unchecked":[]},"checks":"tests: 2 passed","risk":{"derived":"isolated-refactor","high":false,"userFacing":{"score":0,"reasons":[]},"lastingEffects":{"score":0,"reasons":[]},"breakage":{"score":0,"reasons":[]},"reach":{"score":1,"reasons":["changes code in 1 folder: ."]}},"runs":[{"command":"sh run-tests.sh","dir":".","tree":"head","purpose":"verify tests","worktree":"/tmp/wavegate-server/worktrees/1246800968/wavegate-probe-solo-1-i3","exitCode":0,"startMs":336,"durationMs":82,"tests":{"passed":2,"failed":0,"skipped":0},"output":"TAP version 13\nok - double\nok - feature"},{"command":"sh run-tests.sh feature","dir":".","tree":"head","purpose":"probe","worktree":"/tmp/wavegate-server/worktrees/4014555719/wavegate-probe-solo-1-i3","exitCode":0,"startMs":400,"durationMs":105,"tests":{"passed":1,"failed":0,"skipped":0},"output":"TAP version 13\nok - feature"},{"command":"sh run-tests.sh feature","dir":".","tree":"control","purpose":"probe","worktree":"/tmp/wavegate-server/worktrees/713948926/wavegate-probe-solo-1-i3","exitCode":1,"startMs":613,"durationMs":118,"tests":{"passed":0,"failed":1,"skipped":0},"output":"TAP version 13\nnot ok - feature\n# at tests/feature.sh:2"},{"command":"sh run-tests.sh feature","dir":".","tree":"control","purpose":"probe","worktree":"/tmp/wavegate-server/worktrees/713948926/wavegate-probe-solo-1-i3","exitCode":1,"startMs":734,"durationMs":78,"tests":{"passed":0,"failed":1,"skipped":0},"output":"TAP version 13\nnot ok - feature\n# at tests/feature.sh:2"},{"command":"sh run-tests.sh tests/feature.sh","dir":".","tree":"head","purpose":"look for a probe","worktree":"/tmp/wavegate-server/worktrees/4014555719/wavegate-probe-solo-1-i3","exitCode":0,"startMs":835,"durationMs":64,"tests":{"passed":0,"failed":0,"skipped":0},"output":"TAP version 13"}],"siblings":[],"sandbox":"bubblewrap 0.12.0","startedAt":"2026-12-29T10:58:39.843602677Z","durationMs":916}');
CREATE TABLE standings (
    repo     TEXT NOT NULL,
    row_id   TEXT NOT NULL,
    head     TEXT NOT NULL, -- empty once it is no longer live
    standing TEXT NOT NULL,
    version  BIGINT NOT NULL,
    PRIMARY KEY (repo, row_id)
);
INSERT INTO standings VALUES('github:77','1','ded46c1ef0e07d39efd64c747be2c6e4e3f235c5','{"Version":32,"Row":"1","Target":{"Repo":77,"Branch":"wave/1-feature"},"Head":"ded46c1ef0e07d39efd64c747be2c6e4e3f235c5","State":"bc54694b745ed55a0ec30bdc5983f5397b08eefc184de670821d8a48ccd78aac","Inputs":"2f64baa54f5c69940d9ec6421f714685f98f02fec1d347303c5625b7b08ea261","Since":"2026-12-29T10:58:36.566761532Z","Base":"main","Issues":[1],"Milestone":{"number":0,"title":""},"CheckName":"wavegate","ExternalID":"PIDJ2NOC33{\"Repo\":77,\"Branch\":\"wave/1-feature\"}","CheckID":1008,"Concluding":true,"Shown":"99336c7fbc582487691056923dce49c3192e9ba1394284afd0b45d2aceffe274","Conclusion":"success","Title":"Approved: 3 of 3 criteria met","Remark":"","Buttons":[{"label":"Review again","description":"Start afresh from the present state","identifier":"rerun"}],"Record":"fc7f0790e0d49e0333906e2b5637d0cf04de14bd2557d7ba43e2e25b0ba04aff","Pull":2,"CommentID":1002,"CommentDigest":"4940c2f01f01fa7499c4a6c9f94aa7d1f25b9d0fa60234fe7352081bc1215f7d","Notice":"","Labelled":false}',32);
CREATE TABLE repos (
    id   BIGINT PRIMARY KEY,
    repo TEXT NOT NULL
);
INSERT INTO repos VALUES(77,'{"ID":77,"Installation":9,"Owner":"acme","Name":"shop"}');
CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);
INSERT INTO deliveries VALUES('ST5LOH4SP4C63V33NARJ3SX2ST',1798541916050);
INSERT INTO deliveries VALUES('LT5VYVIRNWR3QMJ5FZ5TVYG6U2',1798541917366);
INSERT INTO deliveries VALUES('M2Q3JAKZGEWNMV6R4HRDW2CLVU',1798541919193);
INSERT INTO deliveries VALUES('W5FZ255ZR5N3XBJUT4WYPSF3F5',1798541921462);
INSERT INTO deliveries VALUES('6FOAV7X4KQYSWHF22K3YLFNEWX',1798541922694);
INSERT INTO deliveries VALUES('VYM6FXQAO7VHRVIPGS6MN7JDJP',1798541923448);
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at   BIGINT NOT NULL
);
INSERT INTO marks VALUES('deliveries',1798541915655);
CREATE TABLE workers (
    id      TEXT PRIMARY KEY,
    expires BIGINT NOT NULL,
    idle    BIGINT NOT NULL DEFAULT 0 -- reviews that it could start now
);
CREATE TABLE lanes (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL DEFAULT '', -- a worker
    reviewing  TEXT NOT NULL DEFAULT '', -- the commit that it is at
    superseded BOOLEAN NOT NULL DEFAULT FALSE,
    advice_due BOOLEAN NOT NULL DEFAULT FALSE,
    pushed_at  BIGINT NOT NULL DEFAULT 0,
    quiet_at   BIGINT NOT NULL DEFAULT 0 -- it is shut until then
);
INSERT INTO lanes VALUES('0 catch-up','','',0,0,0,0);
INSERT INTO lanes VALUES('77 branch wave/1-feature','','',0,0,1798541916097,0);
INSERT INTO lanes VALUES('77 advice','','',0,0,0,1798541916194);
INSERT INTO lanes VALUES('77 foresight','','',0,0,0,0);
INSERT INTO lanes VALUES('77 commit ded46c1ef0e07d39efd64c747be2c6e4e3f235c5','','',0,0,0,0);
INSERT INTO lanes VALUES('77 issue 1','','',0,0,0,0);
CREATE TABLE wants (
    name  TEXT PRIMARY KEY,
    lane  TEXT NOT NULL,
    job   BIGINT NOT NULL,
    args  TEXT NOT NULL,
    fresh BOOLEAN NOT NULL DEFAULT TRUE -- asked for since the lane was last taken
);
CREATE TABLE glimpses (
    repo  TEXT NOT NULL,
    kind  TEXT NOT NULL,
    name  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (repo, kind, name)
);
CREATE TABLE river_leader (
    elected_at timestamp NOT NULL,
    expires_at timestamp NOT NULL,
    leader_id text NOT NULL,
    name text PRIMARY KEY NOT NULL DEFAULT 'default' CHECK (name = 'default'),
    CONSTRAINT name_length CHECK (length(name) > 0 AND length(name) < 128),
    CONSTRAINT leader_id_length CHECK (length(leader_id) > 0 AND length(leader_id) < 128)
);
CREATE TABLE river_migration (
    line text NOT NULL,
    version integer NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT line_length CHECK (length(line) > 0 AND length(line) < 128),
    CONSTRAINT version_gte_1 CHECK (version >= 1),
    PRIMARY KEY (line, version)
);
INSERT INTO river_migration VALUES('main',1,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',2,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',3,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',4,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',5,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',6,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',7,'2026-12-29 10:58:35');
INSERT INTO river_migration VALUES('main',8,'2026-12-29 10:58:35');
CREATE TABLE river_notification (
    id integer PRIMARY KEY AUTOINCREMENT,
    created_at timestamp NOT NULL DEFAULT (datetime('now', 'subsec')),
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
INSERT INTO river_notification VALUES(1,'2026-12-29 10:58:35.528','{"queue": "default"}','river_insert');
INSERT INTO river_notification VALUES(2,'2026-12-29 10:58:35.581','{"queue": "prompt"}','river_insert');
INSERT INTO river_notification VALUES(3,'2026-12-29 10:58:36.052','{"queue": "default"}','river_insert');
INSERT INTO river_notification VALUES(4,'2026-12-29 10:58:36.101','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(5,'2026-12-29 10:58:36.216','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(6,'2026-12-29 10:58:37.257','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(7,'2026-12-29 10:58:37.368','{"queue": "prompt"}','river_insert');
INSERT INTO river_notification VALUES(8,'2026-12-29 10:58:37.543','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(9,'2026-12-29 10:58:38.904','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(10,'2026-12-29 10:58:39.194','{"queue": "prompt"}','river_insert');
INSERT INTO river_notification VALUES(11,'2026-12-29 10:58:39.471','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(12,'2026-12-29 10:58:41.036','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(13,'2026-12-29 10:58:41.474','{"queue": "prompt"}','river_insert');
INSERT INTO river_notification VALUES(14,'2026-12-29 10:58:41.845','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(15,'2026-12-29 10:58:42.701','{"queue": "default"}','river_insert');
INSERT INTO river_notification VALUES(16,'2026-12-29 10:58:42.760','{"queue": "slow"}','river_insert');
INSERT INTO river_notification VALUES(17,'2026-12-29 10:58:43.449','{"queue": "prompt"}','river_insert');
CREATE TABLE river_queue (
    name text PRIMARY KEY NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    paused_at timestamp,
    updated_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO river_queue VALUES('default','2026-12-29 10:58:35.535',X'0c',NULL,'2026-12-29 10:58:35.535');
INSERT INTO river_queue VALUES('prompt','2026-12-29 10:58:35.541',X'0c',NULL,'2026-12-29 10:58:35.541');
INSERT INTO river_queue VALUES('slow','2026-12-29 10:58:35.559',X'0c',NULL,'2026-12-29 10:58:35.559');
CREATE TABLE river_job (
    id integer PRIMARY KEY AUTOINCREMENT,
    args blob NOT NULL DEFAULT (jsonb('{}')),
    attempt integer NOT NULL DEFAULT 0,
    attempted_at timestamp,
    attempted_by blob, -- json
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    errors blob, -- json
    finalized_at timestamp,
    kind text NOT NULL,
    max_attempts integer NOT NULL DEFAULT 25,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    priority integer NOT NULL DEFAULT 1,
    queue text NOT NULL DEFAULT 'default',
    state text NOT NULL DEFAULT 'available',
    scheduled_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    tags blob NOT NULL DEFAULT (jsonb('[]')),
    unique_key blob,
    unique_states integer,
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded')) OR
        (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded'))
    ),
    CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    CONSTRAINT queue_length CHECK (length(queue) > 0 AND length(queue) < 128),
    CONSTRAINT kind_length CHECK (length(kind) > 0 AND length(kind) < 128),
    CONSTRAINT state_valid CHECK (state IN ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled'))
);
INSERT INTO river_job VALUES(1,X'7c5757686f6c6501',1,'2026-12-29 10:58:35.556',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:35.527',NULL,'2026-12-29 10:58:35.658','tidy',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71061663036313231313437396137616232',1,'default','completed','2026-12-29 10:58:35.527',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(2,X'0c',1,'2026-12-29 10:58:35.613',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:35.581',NULL,'2026-12-29 10:58:35.690','catch-up',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71030356138356334326262396436316366',1,'prompt','completed','2026-12-29 10:58:35.581',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(3,X'cccd4747554944c71a5354354c4f48345350344336335633334e41524a335358325354574576656e74cca4474b696e6467707573686564475265706fcc2b274944233737c70c496e7374616c6c6174696f6e1339574f776e65724761636d65474e616d654773686f706753656e646572cc17576c6f67696e6777726974657247747970654755736572674272616e6368c70e776176652f312d666561747572654748656164c72864656434366331656630653037643339656664363463373437626532633665346533663233356335',1,'2026-12-29 10:58:36.070',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:36.051',NULL,'2026-12-29 10:58:36.107','event',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71038313333623536656561336137663331',1,'default','completed','2026-12-29 10:58:36.051',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(4,X'cc7c67546172676574cc1f475265706f233737674272616e6368c70e776176652f312d666561747572658744656c6976657279c71a5354354c4f48345350344336335633334e41524a3353583253544748656164c72864656434366331656630653037643339656664363463373437626532633665346533663233356335',1,'2026-12-29 10:58:36.109',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:36.100',NULL,'2026-12-29 10:58:37.261','look',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71061353863616465616333336561373237',2,'slow','completed','2026-12-29 10:58:36.100',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(5,X'8c475265706f233737',1,'2026-12-29 10:58:36.109',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:36.104',NULL,'2026-12-29 10:58:36.227','advice',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71033633534313230653033396166353766',3,'slow','completed','2026-12-29 10:58:36.104',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(6,X'8c475265706f233737',1,'2026-12-29 10:58:36.230',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:36.216',NULL,'2026-12-29 10:58:36.245','foresight',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71036393035363563356235633735333330',4,'slow','completed','2026-12-29 10:58:36.216',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(7,X'8c475265706f233737',1,'2026-12-29 10:58:37.267',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:37.256',NULL,'2026-12-29 10:58:37.288','foresight',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71030376439383835323965353765613463',4,'slow','completed','2026-12-29 10:58:37.256',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(8,X'ccca4747554944c71a4c543556595649524e575233514d4a35465a3554565947365532574576656e74cca1474b696e6497636f6d6d656e746564475265706fcc2b274944233737c70c496e7374616c6c6174696f6e1339574f776e65724761636d65474e616d654773686f706753656e646572cc17576c6f67696e6777726974657247747970654755736572574973737565133127494443313030334754657874c7102f776176656761746520726576696577274174c714323032362d31322d32395431303a35383a33375a',1,'2026-12-29 10:58:37.377',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:37.368',NULL,'2026-12-29 10:58:37.560','event',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71037633464643039343731373030303230',1,'prompt','completed','2026-12-29 10:58:37.368',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(9,X'cca867546172676574cc1f475265706f233737674272616e6368c70e776176652f312d666561747572658744656c6976657279c71a4c543556595649524e575233514d4a35465a35545659473655324748656164c728646564343663316566306530376433396566643634633734376265326336653465336632333563353741736bcc26276964c70e636f6d6d656e742d313030332d3047766572623761736b27627967777269746572',1,'2026-12-29 10:58:37.581',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:37.542',NULL,'2026-12-29 10:58:38.925','look',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71063356437393364646538343061616239',2,'slow','completed','2026-12-29 10:58:37.542',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(10,X'8c475265706f233737',1,'2026-12-29 10:58:38.914',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:38.904',NULL,'2026-12-29 10:58:38.939','foresight',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71034336132323633386235386535303039',4,'slow','completed','2026-12-29 10:58:38.904',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(11,X'ccf74747554944c71a4d3251334a414b5a4745574e4d563652344852445732434c5655574576656e74ccce474b696e6497636f6d6d656e746564475265706fcc2b274944233737c70c496e7374616c6c6174696f6e1339574f776e65724761636d65474e616d654773686f706753656e646572cc1b576c6f67696ea76d61696e7461696e657247747970654755736572574973737565133127494443313030354754657874c8392f7761766567617465206174746573742031207365656e5c6e2f77617665676174652061747465737420332049207761732072656675736564274174c714323032362d31322d32395431303a35383a33395a',1,'2026-12-29 10:58:39.202',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:39.194',NULL,'2026-12-29 10:58:39.506','event',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71031343638613061383139343566636537',1,'prompt','completed','2026-12-29 10:58:39.194',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(12,X'cc7c67546172676574cc1f475265706f233737674272616e6368c70e776176652f312d666561747572658744656c6976657279c71a4d3251334a414b5a4745574e4d563652344852445732434c56554748656164c72864656434366331656630653037643339656664363463373437626532633665346533663233356335',1,'2026-12-29 10:58:39.521',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:39.469',NULL,'2026-12-29 10:58:41.039','look',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71039656135636561663038666664613038',2,'slow','completed','2026-12-29 10:58:39.469',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(13,X'8c475265706f233737',1,'2026-12-29 10:58:41.082',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:41.036',NULL,'2026-12-29 10:58:41.109','foresight',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71039366262613534366464633536363762',4,'slow','completed','2026-12-29 10:58:41.036',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(14,X'ccda4747554944c71a5735465a3235355a52354e3358424a5554345759505346334635574576656e74ccb1474b696e6497636f6d6d656e746564475265706fcc2b274944233737c70c496e7374616c6c6174696f6e1339574f776e65724761636d65474e616d654773686f706753656e646572cc1b576c6f67696ea76d61696e7461696e657247747970654755736572574973737565133127494443313030374754657874c71c2f776176656761746520616363657074206c6f6f6b73207269676874274174c714323032362d31322d32395431303a35383a34315a',1,'2026-12-29 10:58:41.493',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:41.474',NULL,'2026-12-29 10:58:41.925','event',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71065626565316461666631383033373930',1,'prompt','completed','2026-12-29 10:58:41.474',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(15,X'cc7c67546172676574cc1f475265706f233737674272616e6368c70e776176652f312d666561747572658744656c6976657279c71a5735465a3235355a52354e3358424a55543457595053463346354748656164c72864656434366331656630653037643339656664363463373437626532633665346533663233356335',1,'2026-12-29 10:58:41.889',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:41.844',NULL,'2026-12-29 10:58:42.785','look',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71032346132343632643037653139333132',2,'slow','completed','2026-12-29 10:58:41.844',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(16,X'ccea4747554944c71a36464f41563758344b51595357484632324b33594c464e455758574576656e74ccc1474b696e64c70c70756c6c2d6368616e676564475265706fcc2b274944233737c70c496e7374616c6c6174696f6e1339574f776e65724761636d65474e616d654773686f706753656e646572cc1e576c6f67696ec70d77617665676174655b626f745d477479706537426f74674272616e6368c70e776176652f312d666561747572654748656164c728646564343663316566306530376433396566643634633734376265326336653465336632333563354750756c6c1332674f70656e656401',1,'2026-12-29 10:58:42.752',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:42.700',NULL,'2026-12-29 10:58:42.773','event',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71038653230633431646639643836653937',1,'default','completed','2026-12-29 10:58:42.700',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(17,X'8c475265706f233737',1,'2026-12-29 10:58:42.778',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:42.759',NULL,'2026-12-29 10:58:42.801','foresight',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71034373064663034666631633932376533',4,'slow','completed','2026-12-29 10:58:42.759',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(18,X'cc8b67546172676574cc26475265706f233737674272616e6368c70e776176652f312d666561747572654750756c6c13328744656c6976657279c71a36464f41563758344b51595357484632324b33594c464e4557584748656164c72864656434366331656630653037643339656664363463373437626532633665346533663233356335674f70656e656401',1,'2026-12-29 10:58:43.097',X'cb24c71073776b6d77656933376d356976796f6ac71073776b6d77656933376d356976796f6a','2026-12-29 10:58:42.764',NULL,'2026-12-29 10:58:43.123','look',1000,X'cc30c71272697665723a756e697175655f6e6f6e6365c710376665383937393634356363663464637a736e6f6f7a65731331',2,'slow','completed','2026-12-29 10:58:43.032',X'0b',NULL,NULL);
INSERT INTO river_job VALUES(19,X'ccce4747554944c71a56594d36465851414f375648525649504753364d4e374a444a50574576656e74cca5474b696e6497636f6d6d656e746564475265706fcc2b274944233737c70c496e7374616c6c6174696f6e1339574f776e65724761636d65474e616d654773686f706753656e646572cc1b576c6f67696ea76d61696e7461696e657247747970654755736572574973737565133127494443313030394754657874c7102f776176656761746520737461747573274174c714323032362d31322d32395431303a35383a34335a',1,'2026-12-29 10:58:43.513',X'cb12c71073776b6d77656933376d356976796f6a','2026-12-29 10:58:43.449',NULL,'2026-12-29 10:58:44.066','event',1000,X'cc26c71272697665723a756e697175655f6e6f6e6365c71030626362643437366630303934353037',1,'prompt','completed','2026-12-29 10:58:43.449',X'0b',NULL,NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',3);
INSERT INTO sqlite_sequence VALUES('river_job',19);
INSERT INTO sqlite_sequence VALUES('river_notification',17);
CREATE INDEX receipts_by_verb ON receipts (repo, verb);
CREATE INDEX records_by_repo ON records (repo);
CREATE INDEX standings_by_head ON standings (repo, head);
CREATE INDEX lanes_by_holder ON lanes (holder);
CREATE INDEX wants_by_lane ON wants (lane);
CREATE INDEX wants_by_job ON wants (job);
CREATE TRIGGER receipts_stay BEFORE UPDATE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END;
CREATE TRIGGER receipts_last BEFORE DELETE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END;
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL
        AND unique_states IS NOT NULL
        AND CASE state
            WHEN 'available' THEN unique_states & (1 << 0)
            WHEN 'cancelled' THEN unique_states & (1 << 1)
            WHEN 'completed' THEN unique_states & (1 << 2)
            WHEN 'discarded' THEN unique_states & (1 << 3)
            WHEN 'pending'   THEN unique_states & (1 << 4)
            WHEN 'retryable' THEN unique_states & (1 << 5)
            WHEN 'running'   THEN unique_states & (1 << 6)
            WHEN 'scheduled' THEN unique_states & (1 << 7)
            ELSE 0
        END >= 1;
COMMIT;
