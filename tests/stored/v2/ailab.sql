BEGIN TRANSACTION;
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
INSERT INTO "auth_permission" VALUES(1,1,'add_agent','Can add agent');
INSERT INTO "auth_permission" VALUES(2,1,'change_agent','Can change agent');
INSERT INTO "auth_permission" VALUES(3,1,'delete_agent','Can delete agent');
INSERT INTO "auth_permission" VALUES(4,1,'view_agent','Can view agent');
INSERT INTO "auth_permission" VALUES(5,2,'add_discardedfile','Can add discarded file');
INSERT INTO "auth_permission" VALUES(6,2,'change_discardedfile','Can change discarded file');
INSERT INTO "auth_permission" VALUES(7,2,'delete_discardedfile','Can delete discarded file');
INSERT INTO "auth_permission" VALUES(8,2,'view_discardedfile','Can view discarded file');
INSERT INTO "auth_permission" VALUES(9,3,'add_result','Can add result');
INSERT INTO "auth_permission" VALUES(10,3,'change_result','Can change result');
INSERT INTO "auth_permission" VALUES(11,3,'delete_result','Can delete result');
INSERT INTO "auth_permission" VALUES(12,3,'view_result','Can view result');
INSERT INTO "auth_permission" VALUES(13,4,'add_signinfailure','Can add sign in failure');
INSERT INTO "auth_permission" VALUES(14,4,'change_signinfailure','Can change sign in failure');
INSERT INTO "auth_permission" VALUES(15,4,'delete_signinfailure','Can delete sign in failure');
INSERT INTO "auth_permission" VALUES(16,4,'view_signinfailure','Can view sign in failure');
INSERT INTO "auth_permission" VALUES(17,5,'add_signingkey','Can add signing key');
INSERT INTO "auth_permission" VALUES(18,5,'change_signingkey','Can change signing key');
INSERT INTO "auth_permission" VALUES(19,5,'delete_signingkey','Can delete signing key');
INSERT INTO "auth_permission" VALUES(20,5,'view_signingkey','Can view signing key');
INSERT INTO "auth_permission" VALUES(21,6,'add_storedfile','Can add stored file');
INSERT INTO "auth_permission" VALUES(22,6,'change_storedfile','Can change stored file');
INSERT INTO "auth_permission" VALUES(23,6,'delete_storedfile','Can delete stored file');
INSERT INTO "auth_permission" VALUES(24,6,'view_storedfile','Can view stored file');
INSERT INTO "auth_permission" VALUES(25,7,'add_submission','Can add submission');
INSERT INTO "auth_permission" VALUES(26,7,'change_submission','Can change submission');
INSERT INTO "auth_permission" VALUES(27,7,'delete_submission','Can delete submission');
INSERT INTO "auth_permission" VALUES(28,7,'view_submission','Can view submission');
INSERT INTO "auth_permission" VALUES(29,8,'add_device','Can add device');
INSERT INTO "auth_permission" VALUES(30,8,'change_device','Can change device');
INSERT INTO "auth_permission" VALUES(31,8,'delete_device','Can delete device');
INSERT INTO "auth_permission" VALUES(32,8,'view_device','Can view device');
INSERT INTO "auth_permission" VALUES(33,9,'add_attempt','Can add attempt');
INSERT INTO "auth_permission" VALUES(34,9,'change_attempt','Can change attempt');
INSERT INTO "auth_permission" VALUES(35,9,'delete_attempt','Can delete attempt');
INSERT INTO "auth_permission" VALUES(36,9,'view_attempt','Can view attempt');
INSERT INTO "auth_permission" VALUES(37,10,'add_job','Can add job');
INSERT INTO "auth_permission" VALUES(38,10,'change_job','Can change job');
INSERT INTO "auth_permission" VALUES(39,10,'delete_job','Can delete job');
INSERT INTO "auth_permission" VALUES(40,10,'view_job','Can view job');
INSERT INTO "auth_permission" VALUES(41,11,'add_calibration','Can add calibration');
INSERT INTO "auth_permission" VALUES(42,11,'change_calibration','Can change calibration');
INSERT INTO "auth_permission" VALUES(43,11,'delete_calibration','Can delete calibration');
INSERT INTO "auth_permission" VALUES(44,11,'view_calibration','Can view calibration');
INSERT INTO "auth_permission" VALUES(45,12,'add_batch','Can add batch');
INSERT INTO "auth_permission" VALUES(46,12,'change_batch','Can change batch');
INSERT INTO "auth_permission" VALUES(47,12,'delete_batch','Can delete batch');
INSERT INTO "auth_permission" VALUES(48,12,'view_batch','Can view batch');
INSERT INTO "auth_permission" VALUES(49,13,'add_logchunk','Can add log chunk');
INSERT INTO "auth_permission" VALUES(50,13,'change_logchunk','Can change log chunk');
INSERT INTO "auth_permission" VALUES(51,13,'delete_logchunk','Can delete log chunk');
INSERT INTO "auth_permission" VALUES(52,13,'view_logchunk','Can view log chunk');
INSERT INTO "auth_permission" VALUES(53,14,'add_samples','Can add samples');
INSERT INTO "auth_permission" VALUES(54,14,'change_samples','Can change samples');
INSERT INTO "auth_permission" VALUES(55,14,'delete_samples','Can delete samples');
INSERT INTO "auth_permission" VALUES(56,14,'view_samples','Can view samples');
INSERT INTO "auth_permission" VALUES(57,15,'add_series','Can add series');
INSERT INTO "auth_permission" VALUES(58,15,'change_series','Can change series');
INSERT INTO "auth_permission" VALUES(59,15,'delete_series','Can delete series');
INSERT INTO "auth_permission" VALUES(60,15,'view_series','Can view series');
INSERT INTO "auth_permission" VALUES(61,16,'add_alert','Can add alert');
INSERT INTO "auth_permission" VALUES(62,16,'change_alert','Can change alert');
INSERT INTO "auth_permission" VALUES(63,16,'delete_alert','Can delete alert');
INSERT INTO "auth_permission" VALUES(64,16,'view_alert','Can view alert');
INSERT INTO "auth_permission" VALUES(65,17,'add_artifact','Can add artifact');
INSERT INTO "auth_permission" VALUES(66,17,'change_artifact','Can change artifact');
INSERT INTO "auth_permission" VALUES(67,17,'delete_artifact','Can delete artifact');
INSERT INTO "auth_permission" VALUES(68,17,'view_artifact','Can view artifact');
INSERT INTO "auth_permission" VALUES(69,18,'add_token','Can add token');
INSERT INTO "auth_permission" VALUES(70,18,'change_token','Can change token');
INSERT INTO "auth_permission" VALUES(71,18,'delete_token','Can delete token');
INSERT INTO "auth_permission" VALUES(72,18,'view_token','Can view token');
INSERT INTO "auth_permission" VALUES(73,19,'add_watch','Can add watch');
INSERT INTO "auth_permission" VALUES(74,19,'change_watch','Can change watch');
INSERT INTO "auth_permission" VALUES(75,19,'delete_watch','Can delete watch');
INSERT INTO "auth_permission" VALUES(76,19,'view_watch','Can view watch');
INSERT INTO "auth_permission" VALUES(77,20,'add_periodictask','Can add periodic task');
INSERT INTO "auth_permission" VALUES(78,20,'change_periodictask','Can change periodic task');
INSERT INTO "auth_permission" VALUES(79,20,'delete_periodictask','Can delete periodic task');
INSERT INTO "auth_permission" VALUES(80,20,'view_periodictask','Can view periodic task');
INSERT INTO "auth_permission" VALUES(81,21,'add_timeline','Can add timeline');
INSERT INTO "auth_permission" VALUES(82,21,'change_timeline','Can change timeline');
INSERT INTO "auth_permission" VALUES(83,21,'delete_timeline','Can delete timeline');
INSERT INTO "auth_permission" VALUES(84,21,'view_timeline','Can view timeline');
INSERT INTO "auth_permission" VALUES(85,22,'add_operatorfacts','Can add operator facts');
INSERT INTO "auth_permission" VALUES(86,22,'change_operatorfacts','Can change operator facts');
INSERT INTO "auth_permission" VALUES(87,22,'delete_operatorfacts','Can delete operator facts');
INSERT INTO "auth_permission" VALUES(88,22,'view_operatorfacts','Can view operator facts');
INSERT INTO "auth_permission" VALUES(89,23,'add_batchlabel','Can add batch label');
INSERT INTO "auth_permission" VALUES(90,23,'change_batchlabel','Can change batch label');
INSERT INTO "auth_permission" VALUES(91,23,'delete_batchlabel','Can delete batch label');
INSERT INTO "auth_permission" VALUES(92,23,'view_batchlabel','Can view batch label');
INSERT INTO "auth_permission" VALUES(93,24,'add_change','Can add change');
INSERT INTO "auth_permission" VALUES(94,24,'change_change','Can change change');
INSERT INTO "auth_permission" VALUES(95,24,'delete_change','Can delete change');
INSERT INTO "auth_permission" VALUES(96,24,'view_change','Can view change');
INSERT INTO "auth_permission" VALUES(97,25,'add_openidlink','Can add open id link');
INSERT INTO "auth_permission" VALUES(98,25,'change_openidlink','Can change open id link');
INSERT INTO "auth_permission" VALUES(99,25,'delete_openidlink','Can delete open id link');
INSERT INTO "auth_permission" VALUES(100,25,'view_openidlink','Can view open id link');
INSERT INTO "auth_permission" VALUES(101,26,'add_sender','Can add sender');
INSERT INTO "auth_permission" VALUES(102,26,'change_sender','Can change sender');
INSERT INTO "auth_permission" VALUES(103,26,'delete_sender','Can delete sender');
INSERT INTO "auth_permission" VALUES(104,26,'view_sender','Can view sender');
INSERT INTO "auth_permission" VALUES(105,27,'add_checksum','Can add checksum');
INSERT INTO "auth_permission" VALUES(106,27,'change_checksum','Can change checksum');
INSERT INTO "auth_permission" VALUES(107,27,'delete_checksum','Can delete checksum');
INSERT INTO "auth_permission" VALUES(108,27,'view_checksum','Can view checksum');
INSERT INTO "auth_permission" VALUES(109,28,'add_ticket','Can add ticket');
INSERT INTO "auth_permission" VALUES(110,28,'change_ticket','Can change ticket');
INSERT INTO "auth_permission" VALUES(111,28,'delete_ticket','Can delete ticket');
INSERT INTO "auth_permission" VALUES(112,28,'view_ticket','Can view ticket');
INSERT INTO "auth_permission" VALUES(113,29,'add_logentry','Can add log entry');
INSERT INTO "auth_permission" VALUES(114,29,'change_logentry','Can change log entry');
INSERT INTO "auth_permission" VALUES(115,29,'delete_logentry','Can delete log entry');
INSERT INTO "auth_permission" VALUES(116,29,'view_logentry','Can view log entry');
INSERT INTO "auth_permission" VALUES(117,30,'add_permission','Can add permission');
INSERT INTO "auth_permission" VALUES(118,30,'change_permission','Can change permission');
INSERT INTO "auth_permission" VALUES(119,30,'delete_permission','Can delete permission');
INSERT INTO "auth_permission" VALUES(120,30,'view_permission','Can view permission');
INSERT INTO "auth_permission" VALUES(121,31,'add_group','Can add group');
INSERT INTO "auth_permission" VALUES(122,31,'change_group','Can change group');
INSERT INTO "auth_permission" VALUES(123,31,'delete_group','Can delete group');
INSERT INTO "auth_permission" VALUES(124,31,'view_group','Can view group');
INSERT INTO "auth_permission" VALUES(125,32,'add_user','Can add user');
INSERT INTO "auth_permission" VALUES(126,32,'change_user','Can change user');
INSERT INTO "auth_permission" VALUES(127,32,'delete_user','Can delete user');
INSERT INTO "auth_permission" VALUES(128,32,'view_user','Can view user');
INSERT INTO "auth_permission" VALUES(129,33,'add_contenttype','Can add content type');
INSERT INTO "auth_permission" VALUES(130,33,'change_contenttype','Can change content type');
INSERT INTO "auth_permission" VALUES(131,33,'delete_contenttype','Can delete content type');
INSERT INTO "auth_permission" VALUES(132,33,'view_contenttype','Can view content type');
INSERT INTO "auth_permission" VALUES(133,34,'add_session','Can add session');
INSERT INTO "auth_permission" VALUES(134,34,'change_session','Can change session');
INSERT INTO "auth_permission" VALUES(135,34,'delete_session','Can delete session');
INSERT INTO "auth_permission" VALUES(136,34,'view_session','Can view session');
CREATE TABLE "auth_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "first_name" varchar(150) NOT NULL);
INSERT INTO "auth_user" VALUES(1,'pbkdf2_sha256$1000000$lL8kSaLCGKEfixACyJsgZW$743fctIvzGad6LiabwQp6e35AveTHEjvFYS31igthtQ=',NULL,1,'keeper','','',1,1,'2026-12-31 13:08:58.181654','');
CREATE TABLE "auth_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "benchmark_agent" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL UNIQUE, "session" varchar(200) NOT NULL, "last_seen" datetime NOT NULL, "token_id" bigint NOT NULL REFERENCES "benchmark_token" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "benchmark_agent" VALUES(1,'rack-1','f4fd1a7040e6407485dc8fb67da66893','2026-12-31 13:09:09.415894',2);
CREATE TABLE "benchmark_alert" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(10) NOT NULL, "cause" varchar(12) NOT NULL, "title" text NOT NULL, "detail" text NOT NULL, "before" real NULL, "after" real NULL, "worse" bool NOT NULL, "created_at" datetime NOT NULL, "acknowledged_at" datetime NULL, "acknowledged_by" varchar(200) NOT NULL, "send_at" datetime NULL, "tries" smallint unsigned NOT NULL CHECK ("tries" >= 0), "confirmation_id" bigint NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "earlier_job_id" bigint NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "result_id" bigint NULL REFERENCES "benchmark_result" ("id") DEFERRABLE INITIALLY DEFERRED, "series_id" bigint NULL REFERENCES "benchmark_series" ("id") DEFERRABLE INITIALLY DEFERRED, "branch" text NOT NULL, "last_good_commit" text NOT NULL, CONSTRAINT "one_alert_per_point" UNIQUE ("result_id"));
CREATE TABLE "benchmark_artifact" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" text NOT NULL, "attempt_id" bigint NOT NULL REFERENCES "benchmark_attempt" ("id") DEFERRABLE INITIALLY DEFERRED, "file_id" varchar(64) NOT NULL REFERENCES "benchmark_storedfile" ("sha256") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_row_per_artifact" UNIQUE ("attempt_id", "name"));
INSERT INTO "benchmark_artifact" VALUES(1,'t0 (batch=1)/trace.txt',1,'80509adb883cb2f4aac2f5ec0461503ff7dad5a379ad05b97e04afd29f3b3a4a');
INSERT INTO "benchmark_artifact" VALUES(2,'t0 (batch=4)/trace.txt',1,'80509adb883cb2f4aac2f5ec0461503ff7dad5a379ad05b97e04afd29f3b3a4a');
INSERT INTO "benchmark_artifact" VALUES(3,'classifier/_runner/graph.onnx',3,'a3b4246a061bab257e65c74bf2edf9656efa95e818cd2a0580a224e97c3b1a40');
CREATE TABLE "benchmark_attempt" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "number" smallint unsigned NOT NULL CHECK ("number" >= 0), "claimed_at" datetime NOT NULL, "started_at" datetime NULL, "lease_until" datetime NOT NULL, "deadline" datetime NOT NULL, "ended_at" datetime NULL, "status" varchar(10) NOT NULL, "error" text NOT NULL, "reported" bool NOT NULL, "log_bytes" bigint NOT NULL, "agent_id" bigint NOT NULL REFERENCES "benchmark_agent" ("id") DEFERRABLE INITIALLY DEFERRED, "device_id" bigint NOT NULL REFERENCES "benchmark_device" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NOT NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "token_id" bigint NOT NULL REFERENCES "benchmark_token" ("id") DEFERRABLE INITIALLY DEFERRED, "progress" text NULL);
INSERT INTO "benchmark_attempt" VALUES(1,1,'2026-12-31 13:09:00.400226','2026-12-31 13:09:00.469948','2026-12-31 13:09:30.401729','2026-12-31 21:39:00.400226','2026-12-31 13:09:01.008461','DONE','',1,732,1,1,1,2,NULL);
INSERT INTO "benchmark_attempt" VALUES(2,1,'2026-12-31 13:09:01.965868','2026-12-31 13:09:02.019861','2026-12-31 13:09:31.967619','2026-12-31 16:39:01.965868','2026-12-31 13:09:02.081823','USER_ERROR','tests[0] (t0): The command ended with exit status 7.',1,78,1,1,2,2,NULL);
INSERT INTO "benchmark_attempt" VALUES(3,1,'2026-12-31 13:09:03.050990','2026-12-31 13:09:03.078821','2026-12-31 13:09:35.723511','2026-12-31 16:29:03.050990','2026-12-31 13:09:05.815895','DONE','',1,666,1,1,3,2,NULL);
INSERT INTO "benchmark_attempt" VALUES(4,1,'2026-12-31 13:09:06.869665','2026-12-31 13:09:06.892053','2026-12-31 13:09:37.943296','2027-01-13 09:45:06.869665','2026-12-31 13:09:08.645108','DONE','',1,3513,1,1,4,2,'{"kind": "interim_verdict", "message": "So far, t0 is same: latency +0.0% (+0.0% to +0.0%) in 10 pairs"}');
INSERT INTO "benchmark_attempt" VALUES(5,1,'2026-12-31 13:09:11.498889','2026-12-31 13:09:11.519908','2026-12-31 13:09:41.499168','2026-12-31 16:39:11.498889','2026-12-31 13:09:11.635236','DONE','',1,145,1,1,5,2,NULL);
INSERT INTO "benchmark_attempt" VALUES(6,1,'2026-12-31 13:09:14.652242','2026-12-31 13:09:14.674806','2026-12-31 13:09:44.652584','2026-12-31 16:39:14.652242','2026-12-31 13:09:14.783033','DONE','',1,145,1,1,6,2,NULL);
INSERT INTO "benchmark_attempt" VALUES(7,1,'2026-12-31 13:09:15.750489','2026-12-31 13:09:15.771054','2026-12-31 13:09:45.750733','2026-12-31 16:39:15.750489','2026-12-31 13:09:15.881332','DONE','',1,145,1,1,7,2,NULL);
CREATE TABLE "benchmark_batch" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" varchar(64) NOT NULL UNIQUE, "user_identifier" varchar(200) NOT NULL, "user" varchar(200) NOT NULL, "commit" text NOT NULL, "branch" text NOT NULL, "commit_time" datetime NULL, "time" datetime NOT NULL, "side" varchar(10) NOT NULL, "command" text NOT NULL, "conditions" text NOT NULL CHECK ((JSON_VALID("conditions") OR "conditions" IS NULL)), "graph_format" text NOT NULL, "scanned" bool DEFAULT 0 NOT NULL, "attempt_id" bigint NULL REFERENCES "benchmark_attempt" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "graph_id" varchar(64) NULL REFERENCES "benchmark_storedfile" ("sha256") DEFERRABLE INITIALLY DEFERRED, "model_hash" text NOT NULL, branch_key bigint DEFAULT 0 NOT NULL, note text DEFAULT '' NOT NULL, hidden boolean DEFAULT FALSE NOT NULL);
INSERT INTO "benchmark_batch" VALUES(1,'950d8b3a6544342080b14603addc2faa0169e7df7f2d01bb7361001eb23aa699','sweep','ci','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','main',NULL,'2026-12-31 13:09:00.835889','','sh /srv/lab/home/devices/fd2465300252/job/bench 1','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "bench", "program_sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "program_bytes": 121}','',1,1,1,NULL,'',967781862181635051,'',0);
INSERT INTO "benchmark_batch" VALUES(2,'d832bba5db5b3327bc998a0ea084d79ac37027707a1bceee2d04d4526c5e489d','sweep','ci','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','main',NULL,'2026-12-31 13:09:00.989692','','sh /srv/lab/home/devices/fd2465300252/job/bench 4','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "bench", "program_sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "program_bytes": 121}','',1,1,1,NULL,'',967781862181635051,'',0);
INSERT INTO "benchmark_batch" VALUES(3,'202ea27f83a9d3c2e63170903f08443ef1be9d9206caad248916cc84feddf812','model','ci','','',NULL,'2026-12-31 13:09:05.796556','','_runner/ailab-runner onnxruntime /opt/ailab/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.32.0 ./classifier.onnx --report _runner/report.json --provider cpu --input 1,4:_runner/input0.bin --warmup 5 --runs 3 --later-load','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "settings": "iter=3", "runtime": "onnxruntime 1.32.0", "runner": "native", "threads": "default", "provider": "CPUExecutionProvider", "compute_units": "2 operators on cpu", "inputs": "features [1, 4]", "model_inputs": "features [batch, 4]", "made_up_inputs": "features (random)", "outputs": "prob [1, 8]", "model_file": "classifier.onnx", "model_sha256": "ecb1ab7a49478907a6736345f79413789ce08017b52bc078a85cb171ab99743c", "model_bytes": 390}','onnx',1,3,3,'a3b4246a061bab257e65c74bf2edf9656efa95e818cd2a0580a224e97c3b1a40','b71d3bc3b9b163cf9472eb541b3e8e98e7c493d9b35ea7c63077097e9e7da25e',0,'',0);
INSERT INTO "benchmark_batch" VALUES(4,'da00464050bb8449e4728b04bd9aa9f9a3a9782127a8e42d0bc46b32db582b1f','compared','ci','','',NULL,'2026-12-31 13:09:08.604756','control','sh /srv/lab/home/devices/fd2465300252/job/program','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "bench", "program_sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "program_bytes": 121}','',1,4,4,NULL,'',0,'',0);
INSERT INTO "benchmark_batch" VALUES(5,'2623d691f8999440f413716fab85caf2da3b6570dcff39a6e07e8ac4bcdd89f2','compared','ci','','',NULL,'2026-12-31 13:09:08.621387','treatment','sh /srv/lab/home/devices/fd2465300252/job/program','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "other", "program_sha256": "ca79f91f30e0a5149674efe2a293cbe4c42732ab54bb8dc25ffd236465303ad0", "program_bytes": 96}','',1,4,4,NULL,'',0,'',0);
INSERT INTO "benchmark_batch" VALUES(6,'2adc1cce44f3984b36d11357f7372a6d0573818cc65d7efd6f6503243fa19659','116692375148','ci','','',NULL,'2026-12-31 13:09:09.550676','','','{"framework": "tflite", "threads": 2}','',1,NULL,NULL,NULL,'',0,'',0);
INSERT INTO "benchmark_batch" VALUES(7,'918b3b242e589c805b9abfa9980d6698aa2ba7a8b7319c24556991eedd6be7b4','nightly','ci','','',NULL,'2026-12-31 13:09:11.618298','','sh /srv/lab/home/devices/fd2465300252/job/bench','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "bench", "program_sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "program_bytes": 121}','',1,5,5,NULL,'',0,'größere Lüfter',0);
INSERT INTO "benchmark_batch" VALUES(8,'2402d08f9a574eb28fb7cdc1318741117ffbaa068402175085b7ab8280604306','second/nightly','second','','',NULL,'2026-12-31 13:09:14.767524','','sh /srv/lab/home/devices/fd2465300252/job/bench','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "bench", "program_sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "program_bytes": 121}','',1,6,6,NULL,'',0,'',0);
INSERT INTO "benchmark_batch" VALUES(9,'ff577ee157bbe2ba74166dee50be472f5af9047fdbfb8e909d36f6868884ead9','hidden','ci','','',NULL,'2026-12-31 13:09:15.863627','','sh /srv/lab/home/devices/fd2465300252/job/bench','{"os": "Linux 7.3.0-fc-v793", "build": "7.3.0-fc-v793", "program_file": "bench", "program_sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "program_bytes": 121}','',1,7,7,NULL,'',0,'',1);
CREATE TABLE "benchmark_batchlabel" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "batch_id" bigint NOT NULL REFERENCES "benchmark_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "key" varchar(50) NOT NULL, "value" varchar(200) NOT NULL, CONSTRAINT "one_value_per_label" UNIQUE ("batch_id", "key"));
INSERT INTO "benchmark_batchlabel" VALUES(1,7,'driver','535');
INSERT INTO "benchmark_batchlabel" VALUES(2,7,'rack','1');
CREATE TABLE "benchmark_calibration" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "build" varchar(64) NOT NULL, "report" text NOT NULL CHECK ((JSON_VALID("report") OR "report" IS NULL)), "device_id" bigint NOT NULL REFERENCES "benchmark_device" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NOT NULL UNIQUE REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "benchmark_change" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_identifier" varchar(200) NOT NULL, "job" bigint NULL, "action" varchar(10) NOT NULL, "detail" text NOT NULL, "user" varchar(200) NOT NULL, "time" datetime NOT NULL);
INSERT INTO "benchmark_change" VALUES(1,'nightly',NULL,'labelled','rack=1','ci','2026-12-31 13:09:12.482198');
INSERT INTO "benchmark_change" VALUES(2,'hidden',NULL,'hidden','','ci','2026-12-31 13:09:16.660659');
INSERT INTO "benchmark_change" VALUES(3,'deleted',NULL,'deleted','1 job, 2 results and 1 log','ci','2026-12-31 13:09:18.563458');
INSERT INTO "benchmark_change" VALUES(4,'deleted',8,'deleted','','ci','2026-12-31 13:09:18.599703');
CREATE TABLE "benchmark_device" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(200) NOT NULL, "hash" varchar(200) NOT NULL, "platform" varchar(200) NOT NULL, "queue" varchar(200) NOT NULL, "facts" text NOT NULL CHECK ((JSON_VALID("facts") OR "facts" IS NULL)), "readings" text NOT NULL CHECK ((JSON_VALID("readings") OR "readings" IS NULL)), "host_commands" bool NOT NULL, "state" varchar(20) NOT NULL, "advice" text NOT NULL, "online_until" datetime NOT NULL, "last_seen" datetime NOT NULL, "maintenance" varchar(200) NOT NULL, "agent_id" bigint NOT NULL REFERENCES "benchmark_agent" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_row_per_device" UNIQUE ("kind", "hash"));
INSERT INTO "benchmark_device" VALUES(1,'box','rack-1','host','default','{"model": "AMD EPYC", "soc": "AMD EPYC", "abis": ["x86_64"], "os": "Linux", "os_version": "7.3.0-fc-v793", "build": "7.3.0-fc-v793", "memory": 25273532416, "tags": []}','{"temperature": null, "battery": null}',1,'ready','','2026-12-31 13:09:39.416908','2026-12-31 13:09:09.416864','',1);
CREATE TABLE "benchmark_discardedfile" ("storage_name" varchar(100) NOT NULL PRIMARY KEY);
CREATE TABLE "benchmark_job" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(64) NOT NULL, "name" text NOT NULL, "user" varchar(200) NOT NULL, "commit" text NOT NULL, "branch" text NOT NULL, "commit_time" datetime NULL, "plan" text NOT NULL, "time_limit" real NOT NULL, "kind" varchar(200) NOT NULL, "narrowed" bool NOT NULL, "device_set" varchar(32) DEFAULT '' NOT NULL, "queue" varchar(200) NOT NULL, "priority" integer NOT NULL, "turn" bigint NOT NULL, "status" varchar(10) NOT NULL, "attempt_count" smallint unsigned NOT NULL CHECK ("attempt_count" >= 0), "device_hash" varchar(200) NOT NULL, "error" text NOT NULL, "outcome" text NULL, "queued_at" datetime NOT NULL, "started_at" datetime NULL, "ended_at" datetime NULL, "submission_id" bigint NOT NULL REFERENCES "benchmark_submission" ("id") DEFERRABLE INITIALLY DEFERRED, "first_run_at" datetime NULL, "expect_every" real NULL, labels text DEFAULT '{}' NOT NULL, note text DEFAULT '' NOT NULL, hidden boolean DEFAULT FALSE NOT NULL, CONSTRAINT "one_job_per_request" UNIQUE ("submission_id", "digest"));
INSERT INTO "benchmark_job" VALUES(1,'7d29aa96d601a848a0a8cdf4402a6452377375653989996f16dc7f658ac4b519','sweep','ci','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','main',NULL,'{"cells": [{"model": {"name": "sweep"}, "test": {"budget": {"latency": {"p50": {"*": "1 us"}}}, "commands": ["sh {program} {batch}"], "identifier": "t0", "launches": 2, "output_files": {"trace": {"filename": "trace.txt", "location": "{TGTDIR}/trace.txt"}}}, "position": 0, "params": {"batch": 1}, "settings": {}, "program": {"any": {"filename": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623"}}, "programs": {}}, {"model": {"name": "sweep"}, "test": {"budget": {"latency": {"p50": {"*": "1 us"}}}, "commands": ["sh {program} {batch}"], "identifier": "t0", "launches": 2, "output_files": {"trace": {"filename": "trace.txt", "location": "{TGTDIR}/trace.txt"}}}, "position": 0, "params": {"batch": 4}, "settings": {}, "program": {"any": {"filename": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623"}}, "programs": {}}]}',30600.0,'box',0,'','default',0,0,'DONE',1,'rack-1','','{"status": "DONE", "error": "", "cells": [{"identifier": "t0", "params": {"batch": 1}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}, {"identifier": "t0", "params": {"batch": 4}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}], "comparisons": [], "budgets": [{"identifier": "t0", "net_name": "sweep", "params": {"batch": 1}, "scope": "net", "type": "NET", "op_type": "", "metric": "latency", "unit": "us", "better": "", "statistic": "p50", "value": 7.0, "limit": 1.0, "at_most": true, "broken": true, "expected": ""}, {"identifier": "t0", "net_name": "sweep", "params": {"batch": 4}, "scope": "net", "type": "NET", "op_type": "", "metric": "latency", "unit": "us", "better": "", "statistic": "p50", "value": 7.0, "limit": 1.0, "at_most": true, "broken": true, "expected": ""}]}','2026-12-31 13:09:00.377844','2026-12-31 13:09:00.469948','2026-12-31 13:09:01.008461',1,NULL,NULL,'{}','',0);
INSERT INTO "benchmark_job" VALUES(2,'cbae96cd50909d06380d10778b23925902dc5179b3cead67d89a70ad36b93b10','broken','ci','','',NULL,'{"cells": [{"model": {"name": "broken"}, "test": {"commands": ["exit 7"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {}, "programs": {}}]}',12600.0,'box',0,'','default',0,0,'USER_ERROR',1,'rack-1','tests[0] (t0): The command ended with exit status 7.','{"status": "USER_ERROR", "error": "tests[0] (t0): The command ended with exit status 7.", "cells": [{"identifier": "t0", "params": {}, "status": "USER_ERROR", "error": "The command ended with exit status 7.", "side": "", "expected": "", "note": ""}], "comparisons": [], "budgets": []}','2026-12-31 13:09:01.948214','2026-12-31 13:09:02.019861','2026-12-31 13:09:02.081823',2,NULL,NULL,'{}','',0);
INSERT INTO "benchmark_job" VALUES(3,'132fbd0548bbebbbf81d59cc767cf4158c6b6548c82951cbb522493fb5fc7c6c','classifier','ci','','',NULL,'{"cells": [{"model": {"name": "classifier", "format": "onnx", "files": {"model": {"filename": "classifier.onnx", "sha256": "ecb1ab7a49478907a6736345f79413789ce08017b52bc078a85cb171ab99743c"}}, "kind": "bare"}, "test": {"identifier": "classifier", "iter": 3}, "position": 0, "params": {}, "settings": {"iter": "3"}, "program": {}, "programs": {}}]}',12000.0,'box',0,'','default',0,0,'DONE',1,'rack-1','','{"status": "DONE", "error": "", "cells": [{"identifier": "classifier", "params": {}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}], "comparisons": [], "budgets": []}','2026-12-31 13:09:03.043198','2026-12-31 13:09:03.078821','2026-12-31 13:09:05.815895',3,NULL,NULL,'{}','',0);
INSERT INTO "benchmark_job" VALUES(4,'db2c4ddcf36e0c99a22170c5d1f252078ad7a31cc9bad7be128f966b51c60061','plain','ci','','',NULL,'{"cells": [{"model": {"name": "plain"}, "test": {"commands": ["sh {program}"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {"any": {"filename": "program", "sha256": "ca79f91f30e0a5149674efe2a293cbe4c42732ab54bb8dc25ffd236465303ad0", "given_as": "other"}}, "programs": {}, "runtime_library": null, "duration": null}], "control": [{"model": {"name": "plain"}, "test": {"commands": ["sh {program}"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {"any": {"filename": "program", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "given_as": "bench"}}, "programs": {}, "runtime_library": null, "duration": null}], "compare": {"margin": 0.02, "accuracy_margin": 0.001, "undecided_passes": false, "measure_identical": false, "seed": 3321636608}}',1110960.0,'box',0,'','default',0,0,'DONE',1,'rack-1','','{"status": "DONE", "error": "", "cells": [{"identifier": "t0", "params": {}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}], "comparisons": [{"identifier": "t0", "net_name": "plain", "params": {}, "scope": "net", "type": "NET", "op_type": "", "metric": "latency", "unit": "us", "better": "", "verdict": "same", "change": 0.0, "low": 0.0, "high": 0.0, "confidence": 0.998, "margin": 0.02, "pairs": 10, "pairs_needed": null, "control": 7.0, "treatment": 7.0, "note": "", "device": "box", "primary": true, "interleaved": true, "seed": 3321636608, "samples": [{"control": 7.0, "treatment": 7.0, "first": "control", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "control", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "treatment", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "treatment", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "control", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "treatment", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "treatment", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "treatment", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "treatment", "change": null}, {"control": 7.0, "treatment": 7.0, "first": "control", "change": null}], "dropped": [], "operators": null, "control_build": {"files": [{"role": "program", "name": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623", "size": 121}], "commit": "", "settings": ""}, "treatment_build": {"files": [{"role": "program", "name": "other", "sha256": "ca79f91f30e0a5149674efe2a293cbe4c42732ab54bb8dc25ffd236465303ad0", "size": 96}], "commit": "", "settings": ""}, "identical": false, "turns": false, "turns_note": "the program is not known to wait for its turn (take_turns)", "seconds_needed": null, "undecided_passes": false, "outputs": null, "answers_differ": false, "outputs_note": "", "min_similarity": null}, {"identifier": "t0", "net_name": "plain", "params": {}, "scope": "net", "type": "NET", "op_type": "", "metric": "peak_memory", "unit": "B", "better": "", "verdict": "inconclusive", "change": 0.0021762843552129625, "low": -0.0264410364886293, "high": 0.01740076128330703, "confidence": 0.9975, "margin": 0.02, "pairs": 10, "pairs_needed": 20, "control": 7557120.0, "treatment": 7548928.0, "note": "", "device": "box", "primary": false, "interleaved": true, "seed": 3321636608, "samples": [], "dropped": [], "operators": null, "control_build": null, "treatment_build": null, "identical": false, "turns": false, "turns_note": "", "seconds_needed": null, "undecided_passes": false, "outputs": null, "answers_differ": false, "outputs_note": "", "min_similarity": null}], "budgets": []}','2026-12-31 13:09:06.860067','2026-12-31 13:09:06.892053','2026-12-31 13:09:08.645108',4,NULL,NULL,'{}','',0);
INSERT INTO "benchmark_job" VALUES(5,'766971fbfddf299b8a1425d941537665af44a52c7cdb1e0baa3db01f08d18284','plain','ci','','',NULL,'{"cells": [{"model": {"name": "plain"}, "test": {"commands": ["sh {program}"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {"any": {"filename": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623"}}, "programs": {}}]}',12600.0,'box',0,'','default',0,0,'DONE',1,'rack-1','','{"status": "DONE", "error": "", "cells": [{"identifier": "t0", "params": {}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}], "comparisons": [], "budgets": []}','2026-12-31 13:09:11.490594','2026-12-31 13:09:11.519908','2026-12-31 13:09:11.635236',6,NULL,NULL,'{"driver": "535", "rack": "1"}','größere Lüfter',0);
INSERT INTO "benchmark_job" VALUES(6,'1ad356e2b60ea4cd05b933593d44c6cc05369d1d3097887e525f6c1f96917dce','plain','second','','',NULL,'{"cells": [{"model": {"name": "plain"}, "test": {"commands": ["sh {program}"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {"any": {"filename": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623"}}, "programs": {}}]}',12600.0,'box',0,'','default',0,0,'DONE',1,'rack-1','','{"status": "DONE", "error": "", "cells": [{"identifier": "t0", "params": {}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}], "comparisons": [], "budgets": []}','2026-12-31 13:09:14.643892','2026-12-31 13:09:14.674806','2026-12-31 13:09:14.783033',7,NULL,NULL,'{}','',0);
INSERT INTO "benchmark_job" VALUES(7,'1ad356e2b60ea4cd05b933593d44c6cc05369d1d3097887e525f6c1f96917dce','plain','ci','','',NULL,'{"cells": [{"model": {"name": "plain"}, "test": {"commands": ["sh {program}"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {"any": {"filename": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623"}}, "programs": {}}]}',12600.0,'box',0,'','default',0,0,'DONE',1,'rack-1','','{"status": "DONE", "error": "", "cells": [{"identifier": "t0", "params": {}, "status": "DONE", "error": "", "side": "", "expected": "", "note": ""}], "comparisons": [], "budgets": []}','2026-12-31 13:09:15.741984','2026-12-31 13:09:15.771054','2026-12-31 13:09:15.881332',8,NULL,NULL,'{}','',1);
INSERT INTO "benchmark_job" VALUES(9,'91ea35c08902082d1df52c7720fbe66ab2d36ef5ed9beb3547fd8d9394606267','plain','ci','','',NULL,'{"cells": [{"model": {"name": "plain"}, "test": {"commands": ["sh {program}"], "identifier": "t0"}, "position": 0, "params": {}, "settings": {}, "program": {"any": {"filename": "bench", "sha256": "99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623"}}, "programs": {}}]}',12600.0,'box',0,'','default',0,0,'QUEUE',0,'','',NULL,'2026-12-31 13:09:19.457418',NULL,NULL,10,NULL,NULL,'{}','',0);
CREATE TABLE "benchmark_job_devices" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" bigint NOT NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "device_id" bigint NOT NULL REFERENCES "benchmark_device" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "benchmark_job_files" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" bigint NOT NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "storedfile_id" varchar(64) NOT NULL REFERENCES "benchmark_storedfile" ("sha256") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "benchmark_job_files" VALUES(1,1,'99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623');
INSERT INTO "benchmark_job_files" VALUES(2,3,'ecb1ab7a49478907a6736345f79413789ce08017b52bc078a85cb171ab99743c');
INSERT INTO "benchmark_job_files" VALUES(3,4,'ca79f91f30e0a5149674efe2a293cbe4c42732ab54bb8dc25ffd236465303ad0');
INSERT INTO "benchmark_job_files" VALUES(4,4,'99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623');
INSERT INTO "benchmark_job_files" VALUES(5,5,'99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623');
INSERT INTO "benchmark_job_files" VALUES(6,6,'99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623');
INSERT INTO "benchmark_job_files" VALUES(7,7,'99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623');
INSERT INTO "benchmark_job_files" VALUES(9,9,'99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623');
CREATE TABLE "benchmark_logchunk" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "sequence" integer NOT NULL, "text" text NOT NULL, "attempt_id" bigint NOT NULL REFERENCES "benchmark_attempt" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_row_per_chunk" UNIQUE ("attempt_id", "sequence"));
INSERT INTO "benchmark_logchunk" VALUES(1,0,'[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench 1
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench 1
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
',1);
INSERT INTO "benchmark_logchunk" VALUES(2,1,'[ailab] Budget broken: latency p50 is 7 us; the budget is at most 1 us.
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench 4
',1);
INSERT INTO "benchmark_logchunk" VALUES(3,2,'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench 4
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Budget broken: latency p50 is 7 us; the budget is at most 1 us.
',1);
INSERT INTO "benchmark_logchunk" VALUES(4,0,'[ailab] $ exit 7
[ailab] tests[0] (t0): The command ended with exit status 7.
',2);
INSERT INTO "benchmark_logchunk" VALUES(5,0,'[ailab] The runtime''s library is from the installed onnxruntime 1.32.0.
[ailab] $ _runner/ailab-runner onnxruntime /opt/ailab/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.32.0 ./classifier.onnx --report _runner/report.json --provider cpu --input 1,4:_runner/input0.bin --warmup 5 --runs 3 --later-load
[ailab] $ _runner/ailab-runner onnxruntime /opt/ailab/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.32.0 ./classifier.onnx --report _runner/report.json --provider cpu --input 1,4:_runner/input0.bin --warmup 1 --runs 3 --profile _runner/profile --profile-memory 40000000 --optimized-model _runner/optimized.onnx
',3);
INSERT INTO "benchmark_logchunk" VALUES(6,0,'[ailab] Pair 1: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 1: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 2: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
',4);
INSERT INTO "benchmark_logchunk" VALUES(7,1,'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 2: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 3: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 3: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
',4);
INSERT INTO "benchmark_logchunk" VALUES(8,2,'[ailab] Pair 4: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 4: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 5: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 5: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
',4);
INSERT INTO "benchmark_logchunk" VALUES(9,3,'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 6: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 6: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 7: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
',4);
INSERT INTO "benchmark_logchunk" VALUES(10,4,'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 7: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 8: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 8: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
',4);
INSERT INTO "benchmark_logchunk" VALUES(11,5,'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 9: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 9: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 10: control
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
',4);
INSERT INTO "benchmark_logchunk" VALUES(12,6,'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] Pair 10: treatment
[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/program
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
[ailab] So far, t0 is same: latency +0.0% (+0.0% to +0.0%) in 10 pairs
',4);
INSERT INTO "benchmark_logchunk" VALUES(13,0,'[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
',5);
INSERT INTO "benchmark_logchunk" VALUES(14,0,'[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
',6);
INSERT INTO "benchmark_logchunk" VALUES(15,0,'[ailab] $ sh /srv/lab/home/devices/fd2465300252/job/bench
PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}
',7);
CREATE TABLE "benchmark_openidlink" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "issuer" text NOT NULL, "subject" varchar(255) NOT NULL, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_account_per_person" UNIQUE ("issuer", "subject"));
CREATE TABLE "benchmark_operatorfacts" ("result_id" bigint NOT NULL PRIMARY KEY REFERENCES "benchmark_result" ("id") DEFERRABLE INITIALLY DEFERRED, "content" text NOT NULL);
INSERT INTO "benchmark_operatorfacts" VALUES(15,'{"nodes":[{"name":"dense","op_type":"MatMul"}],"module":"(top level)","compute_unit":"cpu","inputs":[{"dtype":"float32","shape":[1,4]},{"dtype":"float32","shape":[4,8]}],"outputs":[{"dtype":"float32","shape":[1,8]}],"parameter_bytes":128,"moved_bytes":176,"multiply_adds":32}');
INSERT INTO "benchmark_operatorfacts" VALUES(16,'{"nodes":[{"name":"softmax","op_type":"Softmax"}],"module":"(top level)","compute_unit":"cpu","inputs":[{"dtype":"float32","shape":[1,8]}],"outputs":[{"dtype":"float32","shape":[1,8]}],"parameter_bytes":0,"moved_bytes":64,"multiply_adds":0}');
CREATE TABLE "benchmark_periodictask" ("name" varchar(100) NOT NULL PRIMARY KEY, "due_at" datetime NOT NULL);
INSERT INTO "benchmark_periodictask" VALUES('unschedulable jobs','2026-12-31 13:09:22.439885');
INSERT INTO "benchmark_periodictask" VALUES('history','2026-12-31 13:09:22.450757');
INSERT INTO "benchmark_periodictask" VALUES('webhook','2026-12-31 13:09:22.421937');
CREATE TABLE "benchmark_result" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "scope" varchar(10) NOT NULL, "num_runs" bigint NULL, "mean" real NULL, "trimmed_mean" real NULL, "stdev" real NULL, "mad" real NULL, "cv" real NULL, "p0" real NULL, "p10" real NULL, "p50" real NULL, "p90" real NULL, "p95" real NULL, "p99" real NULL, "p100" real NULL, "calls" bigint NULL, "info_string" text NOT NULL, "batch_id" bigint NOT NULL REFERENCES "benchmark_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "series_id" bigint NOT NULL REFERENCES "benchmark_series" ("id") DEFERRABLE INITIALLY DEFERRED, "branch_key" bigint DEFAULT 0 NOT NULL, "side" varchar(10) DEFAULT '' NOT NULL, "time" datetime NOT NULL, hidden boolean DEFAULT FALSE NOT NULL);
INSERT INTO "benchmark_result" VALUES(1,'net',2,7.0,7.0,0.0,0.0,0.0,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',1,2,967781862181635051,'','2026-12-31 13:09:00.835889',0);
INSERT INTO "benchmark_result" VALUES(2,'net',2,7520256.0,7520256.0,16384.0,16384.0,2.17864923747276709523e-03,7503872.0,7507148.8,7520256.0,7533363.2,7535001.6,7536312.32,7536640.0,NULL,'',1,1,967781862181635051,'','2026-12-31 13:09:00.835889',0);
INSERT INTO "benchmark_result" VALUES(3,'net',2,7.0,7.0,0.0,0.0,0.0,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',2,3,967781862181635051,'','2026-12-31 13:09:00.989692',0);
INSERT INTO "benchmark_result" VALUES(4,'net',2,7606272.0,7606272.0,73728.0,73728.0,9.69305331179321459644e-03,7532544.0,7547289.6,7606272.0,7665254.4,7672627.2,7678525.44,7680000.0,NULL,'',2,4,967781862181635051,'','2026-12-31 13:09:00.989692',0);
INSERT INTO "benchmark_result" VALUES(5,'net',3,5.91466666666666629481e+00,5.91466666666666629481e+00,6.16934536415511547424e-01,2.71000000000000795807e-01,1.04305884200097759295e-01,5.35,5.40419999999999944861e+00,5.621,6.5426,6.6578,6.74996,6.773,NULL,'',3,15,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(6,'net',5,40.3114,1.14213333333333348922e+01,6.10958578451927394317e+01,7.30999999999999872102e-01,1.51559751944097054199e+00,5.48,5.516,6.211,106.081,1.33946999999999945881e+02,1.56239799999999974034e+02,161.813,NULL,'',3,9,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(7,'net',1,7797.038,7797.038,NULL,NULL,NULL,7797.038,7797.038,7797.038,7797.038,7797.038,7797.038,7797.038,NULL,'',3,8,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(8,'net',1,721.281,721.281,NULL,NULL,NULL,721.281,721.281,721.281,721.281,721.281,721.281,721.281,NULL,'',3,13,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(9,'net',1,161.813,161.813,NULL,NULL,NULL,161.813,161.813,161.813,161.813,161.813,161.813,161.813,NULL,'',3,10,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(10,'net',1,30777344.0,30777344.0,NULL,NULL,NULL,30777344.0,30777344.0,30777344.0,30777344.0,30777344.0,30777344.0,30777344.0,NULL,'',3,6,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(11,'net',1,30072832.0,30072832.0,NULL,NULL,NULL,30072832.0,30072832.0,30072832.0,30072832.0,30072832.0,30072832.0,30072832.0,NULL,'',3,5,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(12,'net',1,31035392.0,31035392.0,NULL,NULL,NULL,31035392.0,31035392.0,31035392.0,31035392.0,31035392.0,31035392.0,31035392.0,NULL,'',3,16,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(13,'net',1,30707712.0,30707712.0,NULL,NULL,NULL,30707712.0,30707712.0,30707712.0,30707712.0,30707712.0,30707712.0,30707712.0,NULL,'',3,14,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(14,'net',1,30777344.0,30777344.0,NULL,NULL,NULL,30777344.0,30777344.0,30777344.0,30777344.0,30777344.0,30777344.0,30777344.0,NULL,'',3,11,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(15,'operator',3,16.0,16.0,4.32049379893857388168e+00,2.0,2.70030862433660867605e-01,12.0,12.4,14.0,20.4,21.2,21.84,22.0,NULL,'',3,12,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(16,'operator',3,1.13333333333333339252e+01,1.13333333333333339252e+01,1.24721912892464725786e+00,1.0,1.10048746669821811972e-01,10.0,10.2,11.0,12.6,12.8,12.96,13.0,NULL,'',3,7,0,'','2026-12-31 13:09:05.796556',0);
INSERT INTO "benchmark_result" VALUES(17,'net',10,7.0,7.0,0.0,0.0,0.0,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',4,17,0,'control','2026-12-31 13:09:08.604756',0);
INSERT INTO "benchmark_result" VALUES(18,'net',10,7581696.0,7.5578026666666669772e+06,6.81710263381738914168e+04,16384.0,8.99152727017462662095e-03,7516160.0,7530905.6,7557120.0,7682867.2,7714201.6,7739269.12,7745536.0,NULL,'',4,18,0,'control','2026-12-31 13:09:08.604756',0);
INSERT INTO "benchmark_result" VALUES(19,'net',10,7.0,7.0,0.0,0.0,0.0,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',5,17,0,'treatment','2026-12-31 13:09:08.621387',0);
INSERT INTO "benchmark_result" VALUES(20,'net',10,7591526.4,7.58306133333333302285e+06,7.4231454404719828745e+04,30720.0,9.77819880923022632934e-03,7512064.0,7523123.2,7548928.0,7688601.6,7690444.8,7691919.36,7692288.0,NULL,'',5,18,0,'treatment','2026-12-31 13:09:08.621387',0);
INSERT INTO "benchmark_result" VALUES(21,'net',60,1250000.0,NULL,900.0,NULL,0.00072,1100000.0,NULL,1240000.0,NULL,1390000.0,NULL,1400000.0,NULL,'',6,27,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(22,'net',NULL,3500.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',6,24,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(23,'net',NULL,2500000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',6,29,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(24,'net',NULL,2500000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',6,20,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(25,'net',NULL,1048576.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',6,23,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(26,'net',NULL,2621440.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',6,19,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(27,'net',NULL,8388608.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'',6,21,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(28,'operator',NULL,800000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,'',6,25,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(29,'operator',NULL,450000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,3,'',6,28,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(30,'op_type',NULL,800000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,'',6,22,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(31,'op_type',NULL,450000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,3,'',6,26,0,'','2026-12-31 13:09:09.550676',0);
INSERT INTO "benchmark_result" VALUES(32,'net',1,7.0,7.0,NULL,NULL,NULL,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',7,17,0,'','2026-12-31 13:09:11.618298',0);
INSERT INTO "benchmark_result" VALUES(33,'net',1,7528448.0,7528448.0,NULL,NULL,NULL,7528448.0,7528448.0,7528448.0,7528448.0,7528448.0,7528448.0,7528448.0,NULL,'',7,18,0,'','2026-12-31 13:09:11.618298',0);
INSERT INTO "benchmark_result" VALUES(34,'net',1,7.0,7.0,NULL,NULL,NULL,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',8,17,0,'','2026-12-31 13:09:14.767524',0);
INSERT INTO "benchmark_result" VALUES(35,'net',1,7520256.0,7520256.0,NULL,NULL,NULL,7520256.0,7520256.0,7520256.0,7520256.0,7520256.0,7520256.0,7520256.0,NULL,'',8,18,0,'','2026-12-31 13:09:14.767524',0);
INSERT INTO "benchmark_result" VALUES(36,'net',1,7.0,7.0,NULL,NULL,NULL,7.0,7.0,7.0,7.0,7.0,7.0,7.0,NULL,'',9,17,0,'','2026-12-31 13:09:15.863627',1);
INSERT INTO "benchmark_result" VALUES(37,'net',1,7524352.0,7524352.0,NULL,NULL,NULL,7524352.0,7524352.0,7524352.0,7524352.0,7524352.0,7524352.0,7524352.0,NULL,'',9,18,0,'','2026-12-31 13:09:15.863627',1);
CREATE TABLE "benchmark_samples" ("result_id" bigint NOT NULL PRIMARY KEY REFERENCES "benchmark_result" ("id") DEFERRABLE INITIALLY DEFERRED, "packed" BLOB NOT NULL, "launches" text NULL CHECK ((JSON_VALID("launches") OR "launches" IS NULL)));
INSERT INTO "benchmark_samples" VALUES(1,X'0000000000001C400000000000001C40','[1, 1]');
INSERT INTO "benchmark_samples" VALUES(2,X'0000000000C05C410000000000A05C41','[1, 1]');
INSERT INTO "benchmark_samples" VALUES(3,X'0000000000001C400000000000001C40','[1, 1]');
INSERT INTO "benchmark_samples" VALUES(4,X'00000000004C5D410000000000BC5C41','[1, 1]');
INSERT INTO "benchmark_samples" VALUES(5,X'643BDF4F8D171B4096438B6CE77B16406666666666661540',NULL);
INSERT INTO "benchmark_samples" VALUES(6,X'BC749318043A6440CFF753E3A57B3640F2D24D6210D8184048E17A14AE471640EC51B81E85EB1540',NULL);
INSERT INTO "benchmark_samples" VALUES(7,X'3F355EBA0975BE40',NULL);
INSERT INTO "benchmark_samples" VALUES(8,X'6891ED7C3F8A8640',NULL);
INSERT INTO "benchmark_samples" VALUES(9,X'BC749318043A6440',NULL);
INSERT INTO "benchmark_samples" VALUES(10,X'00000000005A7D41',NULL);
INSERT INTO "benchmark_samples" VALUES(11,X'0000000000AE7C41',NULL);
INSERT INTO "benchmark_samples" VALUES(12,X'0000000000997D41',NULL);
INSERT INTO "benchmark_samples" VALUES(13,X'0000000000497D41',NULL);
INSERT INTO "benchmark_samples" VALUES(14,X'00000000005A7D41',NULL);
INSERT INTO "benchmark_samples" VALUES(15,X'00000000000036400000000000002C400000000000002840',NULL);
INSERT INTO "benchmark_samples" VALUES(16,X'0000000000002A4000000000000026400000000000002440',NULL);
INSERT INTO "benchmark_samples" VALUES(17,X'0000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C40','[1, 1, 1, 1, 1, 1, 1, 1, 1, 1]');
INSERT INTO "benchmark_samples" VALUES(18,X'0000000000C45C410000000000DC5C410000000000485D410000000000D45C410000000000AC5C410000000000D05C410000000000BC5C410000000000E45C410000000000D45C4100000000008C5D41','[1, 1, 1, 1, 1, 1, 1, 1, 1, 1]');
INSERT INTO "benchmark_samples" VALUES(19,X'0000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C400000000000001C40','[1, 1, 1, 1, 1, 1, 1, 1, 1, 1]');
INSERT INTO "benchmark_samples" VALUES(20,X'0000000000D45C410000000000585D410000000000B45C410000000000A85C410000000000BC5C410000000000B45C4100000000003C5D4100000000004C5D410000000000545D410000000000C45C41','[1, 1, 1, 1, 1, 1, 1, 1, 1, 1]');
INSERT INTO "benchmark_samples" VALUES(32,X'0000000000001C40',NULL);
INSERT INTO "benchmark_samples" VALUES(33,X'0000000000B85C41',NULL);
INSERT INTO "benchmark_samples" VALUES(34,X'0000000000001C40',NULL);
INSERT INTO "benchmark_samples" VALUES(35,X'0000000000B05C41',NULL);
INSERT INTO "benchmark_samples" VALUES(36,X'0000000000001C40',NULL);
INSERT INTO "benchmark_samples" VALUES(37,X'0000000000B45C41',NULL);
CREATE TABLE "benchmark_sender" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL UNIQUE, "key_name" varchar(200) NOT NULL);
CREATE TABLE "benchmark_series" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(32) NOT NULL UNIQUE, "net_name" text NOT NULL, "identifier" text NOT NULL, "params" text NOT NULL CHECK ((JSON_VALID("params") OR "params" IS NULL)), "scope" varchar(10) NOT NULL, "type" text NOT NULL, "op_type" text NOT NULL, "metric" text NOT NULL, "unit" text NOT NULL, "framework" text NOT NULL, "group" text NOT NULL, "device" text NOT NULL, "device_hash" text NOT NULL, "better" varchar(10) DEFAULT '' NOT NULL, work_key bigint DEFAULT 0 NOT NULL);
INSERT INTO "benchmark_series" VALUES(1,'3de3abd712e33199aed3d30d35ba2398','sweep','t0','{"batch": 1}','net','NET','','peak_memory','B','generic','','box','rack-1','',-178115821196261196);
INSERT INTO "benchmark_series" VALUES(2,'4043d9c52bf9aca4a7c7072d8ef8d37d','sweep','t0','{"batch": 1}','net','NET','','latency','us','generic','','box','rack-1','',-178115821196261196);
INSERT INTO "benchmark_series" VALUES(3,'486380855264260ca1fee0d21217ad75','sweep','t0','{"batch": 4}','net','NET','','latency','us','generic','','box','rack-1','',-2841032399063063094);
INSERT INTO "benchmark_series" VALUES(4,'ec64aaab449a3baa2c821655b5b0a3dc','sweep','t0','{"batch": 4}','net','NET','','peak_memory','B','generic','','box','rack-1','',-2841032399063063094);
INSERT INTO "benchmark_series" VALUES(5,'01f68779360c71443d59c875bcf12c32','classifier','classifier','{"batch": 1}','net','NET','','load_memory','B','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(6,'10a15901417fd67a46360c145d0846fc','classifier','classifier','{"batch": 1}','net','NET','','peak_memory','B','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(7,'1f4b1b26d64c341a9f704c3656b510f1','classifier','classifier','{"batch": 1}','operator','softmax','Softmax','latency','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(8,'2470eb0bd02abfc52197914897738146','classifier','classifier','{"batch": 1}','net','NET','','load_time','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(9,'2c5b5f3908abc6cc43ce9186da2ee1a6','classifier','classifier','{"batch": 1}','net','NET','','warmup_time','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(10,'347a837a8ad922c0d044dfa4b18ac882','classifier','classifier','{"batch": 1}','net','NET','','first_inference_time','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(11,'610b3f26f929265255fad9ac3305255d','classifier','classifier','{"batch": 1}','net','NET','','steady_memory','B','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(12,'62c7dae66546db791f53d428f6405be3','classifier','classifier','{"batch": 1}','operator','dense','MatMul','latency','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(13,'6348bfb6e08cbd11a9af19d3ee1269bb','classifier','classifier','{"batch": 1}','net','NET','','later_load_time','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(14,'74f5d1c0a242ea259eb7e409a4f113e3','classifier','classifier','{"batch": 1}','net','NET','','first_inference_memory','B','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(15,'d9c14f3967b3ce76f836cda54a8e102b','classifier','classifier','{"batch": 1}','net','NET','','latency','us','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(16,'f79b2df0d761e62a2257936ffaad8fdf','classifier','classifier','{"batch": 1}','net','NET','','later_load_memory','B','onnxruntime','','box','rack-1','',-8262054556511571849);
INSERT INTO "benchmark_series" VALUES(17,'afbf8c62fcb48968338d701145353e5d','plain','t0','{}','net','NET','','latency','us','generic','','box','rack-1','',-1882550811902005261);
INSERT INTO "benchmark_series" VALUES(18,'fc3a194736426e2b30558e94f072323f','plain','t0','{}','net','NET','','peak_memory','B','generic','','box','rack-1','',-1882550811902005261);
INSERT INTO "benchmark_series" VALUES(19,'182c05e5b53cb8c1a2f7cf719b54598c','tiny','','{}','net','NET','','memory_footprint','B','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(20,'267cbf5db76163ca257315e658645372','tiny','','{}','net','NET','','warmup_time','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(21,'3a1997220ea54537ea15f5f60664cd86','tiny','','{}','net','NET','','peak_memory','B','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(22,'3cc20f24befa74d7113bc96115eba7f4','tiny','','{}','op_type','Convolution (NHWC, F32) IGEMM 2','','latency','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(23,'40503c30e59bac8cd1767fd07c4ca069','tiny','','{}','net','NET','','init_memory_footprint','B','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(24,'4bded906ec8fcfe56286a3caf74e5eab','tiny','','{}','net','NET','','load_time','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(25,'5b66fb61c08f7801dcb801c0a6007e3c','tiny','','{}','operator','stem/conv, stem/bias','Convolution (NHWC, F32) IGEMM 2','latency','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(26,'9425cd809ad7ca964c22e644b8d3a4a9','tiny','','{}','op_type','ADD','','latency','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(27,'aa82b9efee3b9c4a09e678ff7fa12adc','tiny','','{}','net','NET','','latency','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(28,'b7aaf817837cff7b285733ce3b367423','tiny','','{}','operator','loop/add','ADD','latency','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
INSERT INTO "benchmark_series" VALUES(29,'d8ab45799fe304ce62a6cad4ed4af8bd','tiny','','{}','net','NET','','first_inference_time','us','tflite','','Pixel-8-14-34','','',-2771677075655969251);
CREATE TABLE "benchmark_signinfailure" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "account" varchar(64) NOT NULL, "address" varchar(64) NOT NULL, "time" datetime NOT NULL);
CREATE TABLE "benchmark_signingkey" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" text NOT NULL);
CREATE TABLE "benchmark_storedfile" ("sha256" varchar(64) NOT NULL PRIMARY KEY, "size" bigint NOT NULL, "wanted_at" datetime NOT NULL);
INSERT INTO "benchmark_storedfile" VALUES('99edc3e0fc7127fa5140405610fb56b60ed8a580a535dbac701c54323b5a3623',121,'2026-12-31 13:09:19.447268');
INSERT INTO "benchmark_storedfile" VALUES('80509adb883cb2f4aac2f5ec0461503ff7dad5a379ad05b97e04afd29f3b3a4a',8,'2026-12-31 13:09:00.975177');
INSERT INTO "benchmark_storedfile" VALUES('ecb1ab7a49478907a6736345f79413789ce08017b52bc078a85cb171ab99743c',390,'2026-12-31 13:09:03.036521');
INSERT INTO "benchmark_storedfile" VALUES('a3b4246a061bab257e65c74bf2edf9656efa95e818cd2a0580a224e97c3b1a40',469,'2026-12-31 13:09:05.790626');
INSERT INTO "benchmark_storedfile" VALUES('ca79f91f30e0a5149674efe2a293cbe4c42732ab54bb8dc25ffd236465303ad0',96,'2026-12-31 13:09:06.804004');
CREATE TABLE "benchmark_submission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_identifier" varchar(200) NOT NULL UNIQUE, "user" varchar(200) NOT NULL, "created_at" datetime NOT NULL, name varchar(200) DEFAULT '' NOT NULL);
INSERT INTO "benchmark_submission" VALUES(1,'sweep','ci','2026-12-31 13:09:00.329711','sweep');
INSERT INTO "benchmark_submission" VALUES(2,'broken','ci','2026-12-31 13:09:01.945234','broken');
INSERT INTO "benchmark_submission" VALUES(3,'model','ci','2026-12-31 13:09:03.040588','model');
INSERT INTO "benchmark_submission" VALUES(4,'compared','ci','2026-12-31 13:09:06.809893','compared');
INSERT INTO "benchmark_submission" VALUES(5,'116692375148','ci','2026-12-31 13:09:09.550011','116692375148');
INSERT INTO "benchmark_submission" VALUES(6,'nightly','ci','2026-12-31 13:09:11.487943','nightly');
INSERT INTO "benchmark_submission" VALUES(7,'second/nightly','second','2026-12-31 13:09:14.641413','nightly');
INSERT INTO "benchmark_submission" VALUES(8,'hidden','ci','2026-12-31 13:09:15.739043','hidden');
INSERT INTO "benchmark_submission" VALUES(9,'deleted','ci','2026-12-31 13:09:17.559538','deleted');
INSERT INTO "benchmark_submission" VALUES(10,'waits','ci','2026-12-31 13:09:19.453981','waits');
CREATE TABLE "benchmark_timeline" ("batch_id" bigint NOT NULL PRIMARY KEY REFERENCES "benchmark_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "packed" BLOB NOT NULL);
INSERT INTO "benchmark_timeline" VALUES(1,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A56E6C666C6C67A96B5B1B500B45B17CA');
INSERT INTO "benchmark_timeline" VALUES(2,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A5616464616A67A66B5B1B500B45F17CA');
INSERT INTO "benchmark_timeline" VALUES(3,X'789C9554CB6EDB3010FC158367952077F9F4B1E7000DDA023D143E100E130B9064438FA041D07FEFD2692D326DE8F4622C05CF70B83BB3CF6C3A856162DBEFCFAC0B43645B761396617F88136BD810FAF50B9DA7398C33DB0A2E1AD6C5E1613EB0AD04B00A39FC6C2E0CB78730E5F82F09B61997616EE97CA141AF01B95AA950A1D35C54986E8EE16E25B0E8BDE67A25B0D6DB2AFE5B18FB0FCB69A57020A4E266A50025B8CC183E2F4386A7D34656D0D248EEAA68C8D140689BDD0D5C57C15880D1725CC1866315AB0A2C4D2C93ADB9A9627589F51C72ACAE34FC2B4DFC2E8D7E2A281C729975CD5DD16E2A6073A5E1B6C07A91F74C735BC5BA126B72DF6BAEAE1875131E423BE4149AEC99B5DD822C72F377F26EC7E37DDB5107BB57119488E07DD144B0D288AAFBDFC8A1B428A4CE8D885E6A53C4A01E44A02540CECFA26C4D9AD2FF2411284BC6E52F02E70B5FBEC75BC4A255192AADB97F73CA9706134DC16235E69B45D9E2359F4E710CF371CC98EEE230C5571436A790500CE71F14D3F17EEEC38F92C4163A649AF0AE61FB657C8C2F6BBB8FF3D8EE093EC6A92515F3A68FFD717C229A656889857DA4328D3CFD1FBD024519A0DD291C4DCC49EB69ED340EA493D47D076486F41D9162E9E8AAC7D02D67A834282009684092DB40A41285B0E07E9796E4FE2949F84B29056A95CA5D7AFD456D17E638EC3395CB94C94C31376759E0F12C0BBCE3369763385DD1D0EA0249BFA877A92F949238CE14BBF929D9D86847FDFA05D6680098');
INSERT INTO "benchmark_timeline" VALUES(4,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A56E6964696967A16B5B1B500B4BB17D7');
INSERT INTO "benchmark_timeline" VALUES(5,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A56E69606E6867AA6B5B1B500B46117C8');
INSERT INTO "benchmark_timeline" VALUES(7,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A5616269616967A86B5B1B500B4AD17D2');
INSERT INTO "benchmark_timeline" VALUES(8,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A5616461666E67A96B5B1B500B49917D3');
INSERT INTO "benchmark_timeline" VALUES(9,X'789CAB562A2E48CC2B56B28AAE56CA49CC4B55B252F2492CCD4BCE482D56D251CA4BCC458800F9C5258945254A56067A063A4A39A979E925194A56E6A66626A67AC6B5B1B500B46817C9');
CREATE TABLE "benchmark_token" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL, "role" varchar(10) NOT NULL, "digest" varchar(64) NOT NULL UNIQUE, "user" varchar(200) NOT NULL, "created_at" datetime NOT NULL, "revoked_at" datetime NULL, "owner_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "prefix" varchar(20) DEFAULT '' NOT NULL, "used_at" datetime NULL, "expires_at" datetime NULL);
INSERT INTO "benchmark_token" VALUES(1,'ci','user','0b324e5ccc5c5ee0530214fe1e6853dea72362838e36752d98bb496c18871a32','ci','2026-12-31 13:08:56.740375',NULL,NULL,'ailab_wa8Yni','2026-12-31 13:09:02.113351',NULL);
INSERT INTO "benchmark_token" VALUES(2,'agent','agent','6aac9085a9b18418f07b51604d2a3c7502f0855771705973104d91cf049338ab','agent','2026-12-31 13:08:56.743720',NULL,NULL,'ailab_qh2e2H','2026-12-31 13:09:02.078864',NULL);
INSERT INTO "benchmark_token" VALUES(3,'second','user','a8c551a0d67f58d0d0c9d32cbc9cebda6843722961fdb40072b3aabd6952d42d','second','2026-12-31 13:09:13.752671',NULL,NULL,'ailab_Zp_I-_','2026-12-31 13:09:14.807564','2051-08-22 13:09:13.752671');
CREATE TABLE "benchmark_watch" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" text NOT NULL, "kind" varchar(200) NOT NULL, "branch" text NOT NULL, "digest" varchar(64) NOT NULL UNIQUE, "seconds" real NOT NULL, "due_at" datetime NULL, "failing" bool NOT NULL, "last_done_id" bigint NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "benchmark_watch_pending" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "watch_id" bigint NOT NULL REFERENCES "benchmark_watch" ("id") DEFERRABLE INITIALLY DEFERRED, "job_id" bigint NOT NULL REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "django_admin_log" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "object_id" text NULL, "object_repr" varchar(200) NOT NULL, "action_flag" smallint unsigned NOT NULL CHECK ("action_flag" >= 0), "change_message" text NOT NULL, "content_type_id" integer NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "action_time" datetime NOT NULL);
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
INSERT INTO "django_content_type" VALUES(1,'benchmark','agent');
INSERT INTO "django_content_type" VALUES(2,'benchmark','discardedfile');
INSERT INTO "django_content_type" VALUES(3,'benchmark','result');
INSERT INTO "django_content_type" VALUES(4,'benchmark','signinfailure');
INSERT INTO "django_content_type" VALUES(5,'benchmark','signingkey');
INSERT INTO "django_content_type" VALUES(6,'benchmark','storedfile');
INSERT INTO "django_content_type" VALUES(7,'benchmark','submission');
INSERT INTO "django_content_type" VALUES(8,'benchmark','device');
INSERT INTO "django_content_type" VALUES(9,'benchmark','attempt');
INSERT INTO "django_content_type" VALUES(10,'benchmark','job');
INSERT INTO "django_content_type" VALUES(11,'benchmark','calibration');
INSERT INTO "django_content_type" VALUES(12,'benchmark','batch');
INSERT INTO "django_content_type" VALUES(13,'benchmark','logchunk');
INSERT INTO "django_content_type" VALUES(14,'benchmark','samples');
INSERT INTO "django_content_type" VALUES(15,'benchmark','series');
INSERT INTO "django_content_type" VALUES(16,'benchmark','alert');
INSERT INTO "django_content_type" VALUES(17,'benchmark','artifact');
INSERT INTO "django_content_type" VALUES(18,'benchmark','token');
INSERT INTO "django_content_type" VALUES(19,'benchmark','watch');
INSERT INTO "django_content_type" VALUES(20,'benchmark','periodictask');
INSERT INTO "django_content_type" VALUES(21,'benchmark','timeline');
INSERT INTO "django_content_type" VALUES(22,'benchmark','operatorfacts');
INSERT INTO "django_content_type" VALUES(23,'benchmark','batchlabel');
INSERT INTO "django_content_type" VALUES(24,'benchmark','change');
INSERT INTO "django_content_type" VALUES(25,'benchmark','openidlink');
INSERT INTO "django_content_type" VALUES(26,'benchmark','sender');
INSERT INTO "django_content_type" VALUES(27,'faipep','checksum');
INSERT INTO "django_content_type" VALUES(28,'faipep','ticket');
INSERT INTO "django_content_type" VALUES(29,'admin','logentry');
INSERT INTO "django_content_type" VALUES(30,'auth','permission');
INSERT INTO "django_content_type" VALUES(31,'auth','group');
INSERT INTO "django_content_type" VALUES(32,'auth','user');
INSERT INTO "django_content_type" VALUES(33,'contenttypes','contenttype');
INSERT INTO "django_content_type" VALUES(34,'sessions','session');
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'contenttypes','0001_initial','2026-12-31 13:08:53.703674');
INSERT INTO "django_migrations" VALUES(2,'auth','0001_initial','2026-12-31 13:08:53.719717');
INSERT INTO "django_migrations" VALUES(3,'admin','0001_initial','2026-12-31 13:08:53.728110');
INSERT INTO "django_migrations" VALUES(4,'admin','0002_logentry_remove_auto_add','2026-12-31 13:08:53.737969');
INSERT INTO "django_migrations" VALUES(5,'admin','0003_logentry_add_action_flag_choices','2026-12-31 13:08:53.744715');
INSERT INTO "django_migrations" VALUES(6,'contenttypes','0002_remove_content_type_name','2026-12-31 13:08:53.760737');
INSERT INTO "django_migrations" VALUES(7,'auth','0002_alter_permission_name_max_length','2026-12-31 13:08:53.770804');
INSERT INTO "django_migrations" VALUES(8,'auth','0003_alter_user_email_max_length','2026-12-31 13:08:53.780420');
INSERT INTO "django_migrations" VALUES(9,'auth','0004_alter_user_username_opts','2026-12-31 13:08:53.790217');
INSERT INTO "django_migrations" VALUES(10,'auth','0005_alter_user_last_login_null','2026-12-31 13:08:53.799341');
INSERT INTO "django_migrations" VALUES(11,'auth','0006_require_contenttypes_0002','2026-12-31 13:08:53.801050');
INSERT INTO "django_migrations" VALUES(12,'auth','0007_alter_validators_add_error_messages','2026-12-31 13:08:53.807826');
INSERT INTO "django_migrations" VALUES(13,'auth','0008_alter_user_username_max_length','2026-12-31 13:08:53.816950');
INSERT INTO "django_migrations" VALUES(14,'auth','0009_alter_user_last_name_max_length','2026-12-31 13:08:53.826604');
INSERT INTO "django_migrations" VALUES(15,'auth','0010_alter_group_name_max_length','2026-12-31 13:08:53.835992');
INSERT INTO "django_migrations" VALUES(16,'auth','0011_update_proxy_permissions','2026-12-31 13:08:53.842951');
INSERT INTO "django_migrations" VALUES(17,'auth','0012_alter_user_first_name_max_length','2026-12-31 13:08:53.852387');
INSERT INTO "django_migrations" VALUES(18,'sessions','0001_initial','2026-12-31 13:08:53.856373');
INSERT INTO "django_migrations" VALUES(19,'benchmark','0001_initial','2026-12-31 13:08:54.439257');
INSERT INTO "django_migrations" VALUES(20,'benchmark','0002_history_follows_the_model','2026-12-31 13:08:54.583660');
INSERT INTO "django_migrations" VALUES(21,'benchmark','0003_series_better','2026-12-31 13:08:54.596813');
INSERT INTO "django_migrations" VALUES(22,'benchmark','0004_settings_are_params','2026-12-31 13:08:54.625749');
INSERT INTO "django_migrations" VALUES(23,'benchmark','0005_periodic_tasks','2026-12-31 13:08:54.774370');
INSERT INTO "django_migrations" VALUES(24,'benchmark','0006_sessions_name_the_moved_backend','2026-12-31 13:08:54.797757');
INSERT INTO "django_migrations" VALUES(25,'benchmark','0007_attempt_progress','2026-12-31 13:08:54.817957');
INSERT INTO "django_migrations" VALUES(26,'benchmark','0008_results_by_time','2026-12-31 13:08:54.997901');
INSERT INTO "django_migrations" VALUES(27,'benchmark','0009_prefill_is_not_decoding','2026-12-31 13:08:55.026230');
INSERT INTO "django_migrations" VALUES(28,'benchmark','0010_timelines','2026-12-31 13:08:55.050587');
INSERT INTO "django_migrations" VALUES(29,'benchmark','0011_operator_facts','2026-12-31 13:08:55.077793');
INSERT INTO "django_migrations" VALUES(30,'benchmark','0012_token_details','2026-12-31 13:08:55.112406');
INSERT INTO "django_migrations" VALUES(31,'benchmark','0013_labels_and_hiding','2026-12-31 13:08:55.305935');
INSERT INTO "django_migrations" VALUES(32,'benchmark','0014_openid_links','2026-12-31 13:08:55.333008');
INSERT INTO "django_migrations" VALUES(33,'benchmark','0015_senders','2026-12-31 13:08:55.335828');
INSERT INTO "django_migrations" VALUES(34,'faipep','0001_initial','2026-12-31 13:08:55.390090');
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
CREATE TABLE "faipep_checksum" ("file_id" varchar(64) NOT NULL PRIMARY KEY REFERENCES "benchmark_storedfile" ("sha256") DEFERRABLE INITIALLY DEFERRED, "md5" varchar(32) NOT NULL);
CREATE TABLE "faipep_ticket" ("job_id" bigint NOT NULL PRIMARY KEY REFERENCES "benchmark_job" ("id") DEFERRABLE INITIALLY DEFERRED, "suits_its_labs" bool NOT NULL, "user" varchar(200) NOT NULL, "benchmarks" text NOT NULL, "result" text NOT NULL);
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE UNIQUE INDEX "auth_user_groups_user_id_group_id_94350c0c_uniq" ON "auth_user_groups" ("user_id", "group_id");
CREATE INDEX "auth_user_groups_user_id_6a12ed8b" ON "auth_user_groups" ("user_id");
CREATE INDEX "auth_user_groups_group_id_97559544" ON "auth_user_groups" ("group_id");
CREATE UNIQUE INDEX "auth_user_user_permissions_user_id_permission_id_14a6b632_uniq" ON "auth_user_user_permissions" ("user_id", "permission_id");
CREATE INDEX "auth_user_user_permissions_user_id_a95ead1b" ON "auth_user_user_permissions" ("user_id");
CREATE INDEX "auth_user_user_permissions_permission_id_1fbb5f2c" ON "auth_user_user_permissions" ("permission_id");
CREATE INDEX "django_admin_log_content_type_id_c4bce8eb" ON "django_admin_log" ("content_type_id");
CREATE INDEX "django_admin_log_user_id_c564eba6" ON "django_admin_log" ("user_id");
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
CREATE INDEX "benchmark_signinfailure_account_38cdafa4" ON "benchmark_signinfailure" ("account");
CREATE INDEX "benchmark_signinfailure_address_f34367f9" ON "benchmark_signinfailure" ("address");
CREATE UNIQUE INDEX "benchmark_job_devices_job_id_device_id_2fd1db16_uniq" ON "benchmark_job_devices" ("job_id", "device_id");
CREATE INDEX "benchmark_job_devices_job_id_09a886e9" ON "benchmark_job_devices" ("job_id");
CREATE INDEX "benchmark_job_devices_device_id_4a9ce267" ON "benchmark_job_devices" ("device_id");
CREATE UNIQUE INDEX "benchmark_job_files_job_id_storedfile_id_08849c72_uniq" ON "benchmark_job_files" ("job_id", "storedfile_id");
CREATE INDEX "benchmark_job_files_job_id_2b328da4" ON "benchmark_job_files" ("job_id");
CREATE INDEX "benchmark_job_files_storedfile_id_37e22584" ON "benchmark_job_files" ("storedfile_id");
CREATE INDEX "benchmark_calibration_device_id_ffa693b4" ON "benchmark_calibration" ("device_id");
CREATE INDEX "benchmark_attempt_agent_id_7be92e0e" ON "benchmark_attempt" ("agent_id");
CREATE INDEX "benchmark_attempt_device_id_3c9751c7" ON "benchmark_attempt" ("device_id");
CREATE INDEX "benchmark_attempt_job_id_3e36c12a" ON "benchmark_attempt" ("job_id");
CREATE INDEX "benchmark_agent_token_id_0589aea8" ON "benchmark_agent" ("token_id");
CREATE INDEX "benchmark_watch_last_done_id_cdf5fe71" ON "benchmark_watch" ("last_done_id");
CREATE UNIQUE INDEX "benchmark_watch_pending_watch_id_job_id_68274688_uniq" ON "benchmark_watch_pending" ("watch_id", "job_id");
CREATE INDEX "benchmark_watch_pending_watch_id_127c71a3" ON "benchmark_watch_pending" ("watch_id");
CREATE INDEX "benchmark_watch_pending_job_id_ea0a046a" ON "benchmark_watch_pending" ("job_id");
CREATE INDEX "benchmark_device_agent_id_8d2d244c" ON "benchmark_device" ("agent_id");
CREATE INDEX "benchmark_artifact_file_id_8ed78926" ON "benchmark_artifact" ("file_id");
CREATE INDEX "benchmark_job_submission_id_19a22218" ON "benchmark_job" ("submission_id");
CREATE INDEX "job_line" ON "benchmark_job" ("queue", "kind", "priority" DESC, "turn", "id") WHERE "status" = 'QUEUE';
CREATE INDEX "job_turns" ON "benchmark_job" ("queue", "kind", "priority", "user", "turn") WHERE "status" = 'QUEUE';
CREATE INDEX "job_sets" ON "benchmark_job" ("queue", "kind", "device_set", "priority" DESC, "turn", "id") WHERE LOWER("status") = 'queue';
CREATE INDEX "job_status" ON "benchmark_job" ("status", "id");
CREATE INDEX "attempt_live" ON "benchmark_attempt" ("agent_id") WHERE "ended_at" IS NULL;
CREATE INDEX "attempt_ended" ON "benchmark_attempt" ("ended_at") WHERE "ended_at" IS NOT NULL;
CREATE INDEX "attempt_retries" ON "benchmark_attempt" ("number") WHERE "number" > 1;
CREATE UNIQUE INDEX "one_live_attempt_per_job" ON "benchmark_attempt" ("job_id") WHERE "ended_at" IS NULL;
CREATE UNIQUE INDEX "one_live_attempt_per_device" ON "benchmark_attempt" ("device_id") WHERE "ended_at" IS NULL;
CREATE INDEX "benchmark_batch_user_identifier_3f720285" ON "benchmark_batch" ("user_identifier");
CREATE INDEX "benchmark_batch_time_ec5c37f2" ON "benchmark_batch" ("time");
CREATE INDEX "benchmark_batch_attempt_id_4b4f986b" ON "benchmark_batch" ("attempt_id");
CREATE INDEX "benchmark_batch_job_id_48bc57b6" ON "benchmark_batch" ("job_id");
CREATE INDEX "benchmark_batch_graph_id_8eccaca1" ON "benchmark_batch" ("graph_id");
CREATE INDEX "batch_unscanned" ON "benchmark_batch" ("id") WHERE NOT "scanned";
CREATE INDEX "batch_commit" ON "benchmark_batch" ("commit");
CREATE INDEX "batch_user" ON "benchmark_batch" ("user");
CREATE INDEX "benchmark_alert_confirmation_id_0d430fa5" ON "benchmark_alert" ("confirmation_id");
CREATE INDEX "benchmark_alert_earlier_job_id_df02e564" ON "benchmark_alert" ("earlier_job_id");
CREATE INDEX "benchmark_alert_job_id_5378a5a5" ON "benchmark_alert" ("job_id");
CREATE INDEX "benchmark_alert_result_id_e1ee78a8" ON "benchmark_alert" ("result_id");
CREATE INDEX "benchmark_alert_series_id_cc6c41e8" ON "benchmark_alert" ("series_id");
CREATE INDEX "alert_unsent" ON "benchmark_alert" ("send_at") WHERE "send_at" IS NOT NULL;
CREATE INDEX "alert_cause" ON "benchmark_alert" ("cause");
CREATE INDEX "benchmark_result_batch_id_ed0fbf44" ON "benchmark_result" ("batch_id");
CREATE INDEX "result_scope" ON "benchmark_result" ("scope", "id");
CREATE INDEX "series_work" ON "benchmark_series" ("scope", "work_key", "metric");
CREATE INDEX "series_metric" ON "benchmark_series" ("scope", "metric");
CREATE INDEX "batch_branch" ON "benchmark_batch" ("branch_key", "time");
CREATE INDEX "result_time" ON "benchmark_result" ("scope", "time", "id");
CREATE INDEX "benchmark_token_owner_id_6d699d34" ON "benchmark_token" ("owner_id");
CREATE INDEX "submission_name" ON "benchmark_submission" ("user", "name");
CREATE INDEX "result_history" ON "benchmark_result" ("series_id", "time", "id", "side", "branch_key", "hidden", "p50");
CREATE INDEX "batch_noted" ON "benchmark_batch" ("id") WHERE NOT ("note" = '');
CREATE INDEX "label_value" ON "benchmark_batchlabel" ("value", "key");
CREATE INDEX "benchmark_change_user_identifier_172ee6f7" ON "benchmark_change" ("user_identifier");
CREATE INDEX "benchmark_change_job_63f26c2d" ON "benchmark_change" ("job");
CREATE INDEX "benchmark_openidlink_user_id_2996f1e8" ON "benchmark_openidlink" ("user_id");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',34);
INSERT INTO "sqlite_sequence" VALUES('django_admin_log',0);
INSERT INTO "sqlite_sequence" VALUES('django_content_type',34);
INSERT INTO "sqlite_sequence" VALUES('auth_permission',136);
INSERT INTO "sqlite_sequence" VALUES('auth_group',0);
INSERT INTO "sqlite_sequence" VALUES('auth_user',1);
INSERT INTO "sqlite_sequence" VALUES('benchmark_attempt',8);
INSERT INTO "sqlite_sequence" VALUES('benchmark_agent',1);
INSERT INTO "sqlite_sequence" VALUES('benchmark_device',3);
INSERT INTO "sqlite_sequence" VALUES('benchmark_logchunk',16);
INSERT INTO "sqlite_sequence" VALUES('benchmark_artifact',3);
INSERT INTO "sqlite_sequence" VALUES('benchmark_job',9);
INSERT INTO "sqlite_sequence" VALUES('benchmark_batch',10);
INSERT INTO "sqlite_sequence" VALUES('benchmark_alert',0);
INSERT INTO "sqlite_sequence" VALUES('benchmark_series',29);
INSERT INTO "sqlite_sequence" VALUES('benchmark_result',39);
INSERT INTO "sqlite_sequence" VALUES('benchmark_token',3);
INSERT INTO "sqlite_sequence" VALUES('benchmark_signingkey',1);
INSERT INTO "sqlite_sequence" VALUES('benchmark_submission',10);
INSERT INTO "sqlite_sequence" VALUES('benchmark_job_files',9);
INSERT INTO "sqlite_sequence" VALUES('benchmark_batchlabel',2);
INSERT INTO "sqlite_sequence" VALUES('benchmark_change',4);
COMMIT;