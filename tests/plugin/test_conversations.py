"""The conversation and endpoint tables, the flow graph, Follow, and the HTML graphs."""
import collections
import json
import re
import unittest

from wireshark import PluginTest, frames_of, report, report_text, sample, write_frames

ROW = re.compile(r"^(\S+) +<-> (\S+) +(\d+) \d+ \w+ +(\d+) \d+ \w+ +(\d+) .* (\S+) +(\S+)$", re.M)
BTH = 42


def end_name(end):
    number = end.get("qpn", end.get("port"))
    return f"{end['address']}/{'-' if number is None else number}"


def is_roce(frame):
    return frame[36:38] == (4791).to_bytes(2, "big")


class Tables(PluginTest):
    def table(self, capture, *arguments):
        return ROW.findall(self.home.read(capture, "-q", *arguments))

    def check_rows(self, capture):
        """Frames are those that the connection's filter shows, by the host that sent them."""
        text = self.home.read(capture, "-2", "-zconv,roce", "-Y", "roce.connection && roce.host",
                              "-Tfields", "-eroce.connection", "-eroce.host.src")
        sent = collections.Counter(re.findall(r"^(\d+)\t(.*)$", text, re.M))
        expected = [(*map(end_name, it["ends"]),
                     *(str(sent[str(it["id"]), end["address"]]) for end in it["ends"][::-1]))
                    for it in report(capture)["connections"]]
        rows = ROW.findall(text)
        self.assertTrue(rows)
        self.assertCountEqual([row[:4] for row in rows], expected)
        return rows

    def test_one_row_for_each_connection_of_the_report(self):
        self.check_each([sample(name) for name in (
            "cm_rping_ipv6", "ecn_answered", "iwarp_rping", "psn_reused", "ud_pingpong")],
            self.check_rows)

    def test_a_single_pass_joins_the_halves(self):
        for name in ("many_qps_same_psn", "mixed_bidirectional"):
            with self.subTest(name):
                self.assertCountEqual(self.table(sample(name), "-zconv,roce"),
                                      self.check_rows(sample(name)))

    def test_a_connection_begins_with_its_cm_request(self):
        infos = self.home.infos(sample("cm_rping"), "-2", "-Y", "roce.connection == 1")
        self.assertEqual(next(iter(infos.items())), (3, "CM: ConnectRequest"))

    def test_the_filters_that_the_dialog_writes(self):
        capture = sample("many_qps_same_psn")
        both = 'roce.end=="192.0.2.1/36" && roce.end=="192.0.2.2/26"'
        back = 'roce.end.dst=="192.0.2.1/36" && roce.end.src=="192.0.2.2/26"'
        rows = self.table(capture, "-2", f"-zconv,roce,{both}", f"-zconv,roce,{back}")
        self.assertCountEqual([row[:5] for row in rows],
                              [("192.0.2.1/36", "192.0.2.2/26", "8", "24", "32"),
                               ("192.0.2.1/36", "192.0.2.2/26", "8", "0", "8")])

    def test_endpoints_are_hosts(self):
        text = self.home.read(sample("many_qps_same_psn"), "-qzendpoints,roce")
        bare = text.replace(" kB", "").replace(" bytes", "")  # later versions add units
        self.assertEqual(re.findall(r"^(192\S+) +(\d+) +\d+ +(\d+) +\d+ +(\d+) ", bare, re.M),
                         [("192.0.2.1", "544", "408", "136"), ("192.0.2.2", "544", "136", "408")])

    def test_nothing_without_the_analysis(self):
        text = self.home.read(sample("cm_rping"), "-q", "-o", "roce.analyze:false", "-zconv,roce",
                              "-zfollow,roce,raw,1", "-zflow,roce,network")
        self.assertEqual(ROW.findall(text), [])
        self.assertIn("RoCEv2/IPv4: RC SEND Only psn", text)


class FlowGraph(PluginTest):
    def test_an_arrow_for_each_packet(self):
        capture = sample("write_drops.receiver-side")
        lines = self.home.read(capture, "-2")
        text = self.home.read(capture, "-2", "-zflow,roce,network")
        self.assertTrue(text.startswith(lines), "the columns are as they were")
        arrows = re.findall(r"\|Connection 1: (.*)\n.*\((\d+)\) +(<?)-+>? +\((\d+)\)", text)
        self.assertEqual(len(arrows), lines.count("RRoCE"))
        self.assertEqual({(left, right) for _, left, _, right in arrows}, {("20", "24")})
        for label, _, points_back, _ in arrows:
            self.assertEqual(bool(points_back), "Acknowledge" in label, label)
        self.assertRegex(text, r"1: \[NAK\] RC Acknowledge psn \d+ .*sequence err")


class Follow(PluginTest):
    def chunks(self, capture, which="1"):
        text = self.home.read(capture, "-2", "-q", f"-zfollow,roce,raw,{which}")
        return [(bool(tab), bytes.fromhex(digits))
                for tab, digits in re.findall(r"^(\t?)([0-9a-f]+)$", text, re.M)]

    def test_a_chunk_is_a_message(self):
        """rping has its text read, and written back."""
        chunks = self.chunks(sample("cm_rping"))
        self.assertEqual([(back, len(data)) for back, data in chunks[:6]], [
            (False, 16), (False, 2496), (True, 16), (False, 16), (True, 2496), (True, 16)])
        self.assertTrue(chunks[1][1].startswith(b"rdma-ping-0: ABC"))
        self.assertEqual(chunks[1][1], chunks[4][1])
        self.assertEqual(self.chunks(sample("cm_rping"), "192.0.2.2:17,192.0.2.1:17"), chunks)

    def test_both_sides_of_a_fault_show_the_same_data(self):
        def check(capture):
            sent = self.chunks(sample(capture.name.split(".")[0] + ".sender-side"))
            self.assertTrue(sent)
            self.assertTrue(self.chunks(capture) == sent)

        self.check_each([sample(f"{name}.receiver-side") for name in (
            "corrupt_payload", "lost_read_response", "psn_wrap", "reorder")], check)

    def test_the_messages_are_those_that_the_report_counts(self):
        capture = sample("write_drops.receiver-side")
        done = report(capture)["connections"][0]["ends"][0]["completed"]["write"]
        chunks = self.chunks(capture)
        self.assertEqual((len(chunks), sum(len(data) for _, data in chunks)),
                         (done["messages"], done["bytes"]))

    def test_what_the_capture_lacks(self):
        frames = [frame for frame in frames_of(sample("cm_rping")) if is_roce(frame)]
        middle = next(frame for frame in frames if frame[BTH] == 0x0E)
        folder = self.scratch()
        holed = self.chunks(write_frames(folder / "holed", [it for it in frames if it != middle]))
        self.assertEqual([len(data) for _, data in holed[:4]], [16, 1024, 448, 16])
        cut = self.chunks(write_frames(folder / "cut", frames,
                                       [128 if it == middle else len(it) for it in frames]))
        self.assertEqual(cut[1][1][1024:-448],
                         middle[BTH + 12:128] + b"[950 bytes missing in capture file]")


def page_data(page):
    """Without the files and interfaces, of which Wireshark tells a plugin nothing."""
    return json.loads(re.search(r'<script id="data".*?>(.*?)</script>', page, re.S)[1],
                      object_hook=lambda it: {**it, "files": None, "interfaces": None})


class Graphs(PluginTest):
    def test_the_page_is_that_of_the_report(self):
        capture = sample("many_qps_drops.receiver-side")
        for option, selection in (("roce,graphs", []), ("roce,graphs,3", ["--connection", "3"])):
            with self.subTest(option):
                ours = page_data(self.home.read(capture, "-qz" + option))
                theirs = page_data(report_text(capture, "--format", "html", *selection))
                self.assertTrue(ours == theirs)

    def test_bad_arguments(self):
        capture = self.home.copy(sample("cm_rping"))
        for rest, words in ((",0", "invalid -z argument"), (",x", "invalid -z argument"),
                            (",2", "no such connection")):
            done = self.home.run("tshark", "-qr", capture, "-zroce,graphs" + rest)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")


if __name__ == "__main__":
    unittest.main()
