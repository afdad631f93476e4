"""Which column serves as what: nothing that changes the answer is guessed or dropped."""

import pytest

import schedkit as sk
from schedkit.io.tables.column import Column

CHAIN = [(0, 1, 0), (1, 2, 0)]


@pytest.fixture
def read(write):
    """Reads a table in which " / " ends a line."""
    return lambda text, machines=2, **options: sk.read(
        write("jobs.csv", text.replace(" / ", "\n") + "\n"), machines, **options
    )


@pytest.mark.parametrize(
    ("text", "durations"),
    [
        ("job,ptime,weight / 1,10,1 / 2,4,5", [10, 4]),
        ("Part,Standard time (h),Weight (kg) / a,10,1 / b,4,5", [10, 4]),
        ("Part,Cost,Standard time (h) / a,1,10 / b,5,4", [10, 4]),
        ("size,latency_ms / 1,10 / 5,4", [10, 4]),
        ("id,size,elapsedMillis / a,1,10 / b,5,4", [10, 4]),
        ("id,Est. hours,Cost per hour,Units/hour / a,10,1,1 / b,4,5,2", [10, 4]),
        ("id,Work,Duration / a,1,10 / b,5,4", [10, 4]),
        ("time,latency_ms / 2027-01-04 10:00,10 / 2027-01-04 11:00,4", [10, 4]),
        ("id,Start time,Lead time,Machining time / a,1,2,10 / b,5,3,4", [10, 4]),
        ("id,Estimate,Hours / a,S,10 / b,XL,4", [10, 4]),
        ("id,weight / a,10 / b,4", [10, 4]),
        ("Nummer,cost,priority,owner / 1,10,2,ann / 2,4,1,bob", [10, 4]),
        ("N,3 / O,4 / P,5 / Q,2", [3, 4, 5, 2]),
        ("setup,3 / work,4 / time,5 / size,2", [3, 4, 5, 2]),
        ("P;3 / Q;4", [3, 4]),
        ("Run time (h) / 10 / 4", [10, 4]),
        ("| id | duration | / |---|---| / | a | 10 | / | b | 4 |", [10, 4]),
        ("JobID   Elapsed / ------- -------- / 17 00:00:10 / 18 00:00:04", [10, 4]),
        ("Week:,12 / id,duration / a,10 / b,4", [10, 4]),
        ("id,duration,2026,2027 / a,10,1,1 / b,4,1,2", [10, 4]),
    ],
)
def test_the_duration_is_found(read, text, durations):
    assert read(text).times.tolist() == durations


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("priority", "1 2 3"),
        ("priority", "2 3 1"),
        ("Priority", "_ 1 2"),
        ("Wichtigkeit", "3 1 2"),
        ("points", "_ 5 1"),
        ("Punkte", "2 1 _"),
        ("Arrived", "_ 1:30 2:15"),
        ("flag", "0 1 1"),
        ("retries", "0 1 2"),
        ("Owner", "ann bob _"),
        ("Assigned To", "ann bob ann"),
        ("Notes", "_ after_1 urgent"),
        ("Team", "x y x"),
        ("Weight (kg)", "1 2 3"),
        ("weight", "light heavy light"),
        ("Rate", "45 80 95"),
        ("learning_rate", "0.01 0.001 0.1"),
        ("Amount due", "10 20 30"),
        ("Setup cost", "10 20 30"),
        ("release", "v1 v2 v2"),
        ("version", "1 1.1 1.2"),
        ("ratio", "1 1.5 2.25"),
        ("Start date", "2027-01-04 2027-01-05 2027-01-06"),
        ("Unit", "kg m pcs"),
        ("Risk", "H M H"),
        ("Qty", "1 1 1"),
        ("Due", "_ _ _"),
        ("Level", "1 2 1"),
        ("Summary", "dig pour dry"),
    ],
)
def test_an_ordinary_column_is_harmless(read, title, cells):
    rows = zip("123", "345", ["" if cell == "_" else cell for cell in cells.split()], strict=True)
    problem = read(
        " / ".join([f"id,duration,{title}", *map(",".join, rows)]), curve="power:rate=0.8"
    )
    plain = sk.Problem.from_durations([3, 4, 5], machines=2, curve="power:rate=0.8")
    assert (problem.times.tolist(), problem.edges, problem.parts) == ([3, 4, 5], [], plain.parts)
    assert problem.objective == "makespan"
    assert title in problem.reading


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,pre,dur / A,,3 / B,A,4 / C,B,5", "'pre'.*predecessors=pre.*note=pre"),
        ("id,duration,Voorgangers / 1,3, / 2,4,1 / 3,5,2", "'Voorgangers' lists other rows"),
        ("id,duration,vor / 1,3,0 / 2,4,1 / 3,5,2", "'vor' lists"),
        ("id,duration,vor / 1,3, / 2,4,1 / 3,5,2 / 4,1,33", "'vor' lists"),
        ("a,3,x / id,duration,notes / b,4,y", "line 1 looks like data"),
        ("id,duration,x / T-1,3, / T-2,4,T-1FS", "'x' lists"),
        ("id,duration,x / A,3, / B,4, / C,5,a+b", "'x' lists"),
        ("id,duration,x / 1,3, / 2,4,#1", "'x' lists"),
        ("id,time,u / a,2,h / b,30,m", "'u' could have the role unit"),
        ("name,cost,value / a,1,10 / b,5,4", "could each be the duration"),
        ("id,duration,type / P,7,Summary / a,3,task / b,4,task", "'P' sums up"),
        ("name,duration / Phase,7 / - dig,3 / - pour,4", "'Phase' sums up"),
        ("id,duration,vor / 1,3,- / 2,4,1 / 3,5,1", "'vor' lists"),
        ("id,duration,vor / 1,3, / 2,4,1.0 / 3,5,2.0", "'vor' lists"),
        ("id,duration,vor / 1,3, / 2,4,1FS+2d / 3,5,2SS", "'vor' lists"),
        ('id,duration,vor / 1,3, / 2,4, / 3,5,"1,2"', "'vor' lists"),
        ("id,duration,prev / A,3,START / B,4,A / C,5,B", "'prev' lists"),
        ("id,duration,next / A,3,B / B,4,Cc / C,5,", "'next' lists"),
        ("id,name,duration,then / 1,dig,3,pour / 2,pour,4,", "'then' lists"),
        ("duration,was,wer / 3,dig, / 4,pour,dig", "'wer' lists"),
        ("id,duration,pred,other / A,3,, / B,4,A, / C,5,A,B", "'other' lists"),
        ("key,hours,parent / P,7, / a,3,P / b,4,P", "'parent' lists"),
        ("id,duration,A,B / A,3,0,1 / B,4,0,0", "matrix of edges"),
        ("from,to,cost / 1,2,3 / 2,3,4 / 3,4,5", "ends of arcs"),
        ("source,target,weight / a,b,3 / a,c,4", "ends of arcs"),
        ("Activity,i,j,Duration / A,1,2,3 / B,2,3,4", "ends of arcs"),
        ("von,nach,duration / 1,2,3 / 2,3,4 / 3,4,5", "ends of arcs"),
        ("predecessor,successor,duration / a,b,3 / b,c,4", "column of ids"),
        ("job,Duur,weight / 1,10,1 / 2,4,5", "'weight' and 'Duur' could each be the duration"),
        ("job,p,w / 1,10,1 / 2,4,5", "could each be the duration"),
        ("job,cost,size / 1,10,1 / 2,4,5", "could each be the duration"),
        ("job,time,latency_ms / 1,0,10 / 2,1,4", "could each be the duration"),
        ("job,Estimated hours,Actual hours / 1,0,10 / 2,1,4", "could each be the duration"),
        ("job,Weight (kg) / a,10 / b,4", "no duration column"),
        ("job,Length (m) / a,10 / b,4", "no duration column"),
        ("Weight (kg) / 10 / 4", "no duration column"),
        ("ID,Name,Duration,Outline number / 1,Phase,7,1 / 2,dig,3,1.1 / 3,pour,4,1.2", "'Phase'"),
        ("Name,Duration,WBS / Phase,4,1.0 / dig,3,1.1 / pour,4,1.2", "'Phase' sums up"),
        ("Name,Duration,Gliederung / Phase,7,1 / dig,3,1.1 / pour,4,1.2", "'Phase' sums up"),
        ("id,Duration / 1,7 / 1.1,3 / 1.2,4 / 2,5", "'1' sums up"),
        ("Name,Duration,Outline Level / Phase,4,1 / dig,3,2 / pour,4,2", "'Phase' sums up"),
        ("Name,Duration,Level / Phase,7,1 / dig,3,2 / pour,4,2", "'Phase' sums up"),
        ("Name,Duration,Summary / Phase,7,Yes / dig,3,No / pour,4,No", "'Phase' sums up"),
        ('Name,Duration / Phase,7 / "  dig",3 / "  pour",4', "'Phase' sums up"),
        ("test,time / TestA,10 / TestA/x,5 / TestA/y,5", "'TestA' sums up"),
        ("id,time / a,3 / b,4 / Subtotal,7 / c,5", "'Subtotal' sums up"),
        ("id,time / a,3 / b,4 / Chairs Total,7 / c,5", "'Chairs Total' sums up"),
        ("id,time / Total,7 / a,3 / b,4", "'Total' sums up"),
        ("id,name,time / 1,a,3 / 2,b,4 / 3,All tasks,7", "'All tasks'.* sums up"),
        ("id,time,unit / a,2,h / b,3,days", "ambiguous.*--shift"),
        ("id,time,unit / a,2,h / b,3,uur", "line 3.*'uur' is no unit"),
        ("id,time,pred / 1,3, / 2,4,1FS+2 days", "line 3.*lag"),
        ("id,time,pred / 1,3, / 2,4,1SS", "line 3.*finish-to-start"),
        ("id,time,pred / 1,3, / 2,4,1-1d", "line 3.*lag"),
        ("id,time,pred,Lag / 1,3,, / 2,4,1,2", "'Lag'.*note=Lag"),
        ("id,time,pred,Link / 1,3,, / 2,4,1,SS", "'Link'.*note=Link"),
        ("id,time,Qty / a,3,10 / b,4,1", "one unit of 'Qty'.*unit_time=time"),
        ("id,time per unit,Stück / a,3,10 / b,4,1", "'Stück' could have the role quantity"),
        ("id,time,Days until due / a,3,10 / b,4,1", "could have the role due"),
        ("id,time,Dedline / a,3,10 / b,4,1", "'Dedline' could have the role due"),
        ("id,time,Due / a,3,soon / b,4,later", "'soon', 'later' in place of dates"),
        ("id,time,Due / a,3,2027-01-04 / b,4,", "--start.*--ignore"),
        ("id,time,Due (h) / a,3,5 / b,4,", "same unit"),
        ("id,time,setup / a,0:30:00,5 / b,1:00:00,", "in which unit of time is 'setup'"),
        ("id,time,setup,type / a,3,1,x / b,4,1,x", "'type' could have the role family"),
        ("id,time,worker / a,3,ann / b,4,bob", "-m FILE.*--ignore"),
        ("id,north,south / a,3,4 / b,4,5", "no duration column"),
        ("id,p50,p51 / a,3,4 / b,4,5", "no duration column"),
    ],
)
def test_what_cannot_be_placed_is_refused(read, text, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Activity Tasks,Task Name,Predecessors,Duration / A,dig,,3 / B,pour,A,4 / C,dry,B,5",
        "ID,Name,Predecessors,Duration / 1,dig,,3 / 2,pour,dig,4 / 3,dry,pour,5",
        "Name,Zeile,Predecessors,Duration / dig,1,,3 / pour,2,1,4 / dry,3,2,5",
        "id,time,pred / 1,3, / 2,4,1FS / 3,5,2fs+0 days",
        "id,time,pred / T-1,3, / T-2,4,T-1FS / T-3,5,T-2 FS",
        "id,time,pred / 1,3,nan / 2,4,1.0 / 3,5,2.0",
        "id,time,pred / 01,3,0 / 02,4,1 / 03,5,2",
        "id,time,pred / 1.0,3, / 2.0,4,1 / 3.0,5,2",
        "id,time,deps / a,3,[] / b,4,['a'] / c,5,\"['b', 'b']\"",
        "id,time,Predecessor 1,Predecessor 2 / a,3,, / b,4,a, / c,5,,b",
        "id,time,Predecessor(s),Successors / a,3,,b / b,4,,c / c,5,b,",
    ],
)
def test_links_as_tools_write_them(read, text):
    assert read(text).edges == CHAIN


@pytest.mark.parametrize(
    "text",
    [
        "job,source,target,time / a,x.c,x.o,3 / b,y.c,y.o,4",
        "job,from,to,time / a,08:00,09:00,3 / b,09:00,10:00,4",
        "job,group,time / A,B,3 / B,A,4",
        "job,time / src,3 / src/deep,4",
        "job,time / sum of parts,3 / total recall,4 / x,9",
        "x,y,time / 1,2,3 / 2,5,4",
        "id;time;Faktor / 1;3;2,3 / 2;4;1,3 / 3;5;1,2",
        "Nummer,Gruppe,time / 1,2,3 / 2,1,4",
    ],
)
def test_what_only_resembles_edges_or_sums_is_read(read, text):
    problem = read(text)
    assert (problem.times.tolist()[:2], problem.edges) == ([3, 4], [])


def test_a_column_that_may_be_the_family_is_in_doubt_only_under_learning(read):
    text = "id,time,Category / a,3,x / b,4,y / c,5,x"
    assert read(text).families == (None,)
    with pytest.raises(sk.InputError, match="'Category' could have the role family"):
        read(text, curve="power:rate=0.8")


def test_the_ways_out_work(read, cli):
    text = "code,pre,Durata,Qty / A,,3,2 / B,A,4,2 / C,B,5,2"
    named = {"duration": "Durata", "predecessors": "pre"}
    assert read(text, columns=named, ignore=["Qty"]).edges == CHAIN
    assert read(text, column="Durata", ignore=["qty", "pre"]).edges == []
    words = "solve", "jobs.csv", "-m", 2, "-d", "heft", "--format", "csv", "--columns"
    for options, end in [
        (["duration=Durata,predecessors=pre", "--ignore", "Qty"], 12),
        (["unit_time=Durata", "--columns", "predecessors=pre"], 24),
        (["unit_time=Durata,quantity=Qty,predecessors=pre"], 24),
        (["total_time=Durata,predecessors=pre"], 12),
    ]:
        assert f",{end}.0" in cli(*words, *options).out.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"colour": "time"}}, "no role 'colour'; use duration, id"),
        ({"columns": {"due": "Termin"}}, "no column 'Termin'"),
        ({"columns": {"due": ["id", "time"]}}, "one column"),
        ({"columns": {"due": "time"}, "ignore": ["time"]}, "both"),
        ({"columns": {"duration": "time"}, "column": "id"}, "give one"),
        ({"columns": "duration=time"}, "must map"),
        ({"ignore": ["Ownr"]}, "no column 'Ownr'"),
        ({"colums": {}}, "unknown option"),
    ],
)
def test_wrong_options_are_named(read, options, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        read("id,time / a,1", **options)


def test_a_problem_says_what_was_read_and_keeps_its_cells(read):
    problem = read("Notes,Task,Time (h),After,Notes / x,a,3.50,,y / ,b,4,a,z")
    assert problem.reading.splitlines() == [
        "2 tasks, 1 edge (table): times in h",
        "  id            'Task'",
        "  duration      'Time (h)'",
        "  predecessors  'After'",
        "  left out      'Notes' and 'Notes (2)'",
    ]
    assert problem.cells["Time (h)"] == ["3.50", "4"]
    assert problem.task(1).cells["Notes (2)"] == "z"
    assert read("[1, 2, 3]").reading.startswith("3 tasks, 0 edges (json)")


@pytest.mark.parametrize(
    "text",
    [
        "@HYPERPERIOD 300 / @TASK_GRAPH 0 { / PERIOD 300 / TASK t0_0 TYPE 2 / } / @PE 0 { / "
        "# type exec_time / 0 3.5 / }",
        "@TASK_GRAPH 0 { / \tTASK t0\tTYPE 2 / } / @PE 0 { / #type\ttime / 0\t3.5 / }",
        "rule all: /     input: 'a', 'b' / rule b: /     shell: 'sleep 3'",
        "Dear Ann, / the job list follows tomorrow. / Bob",
        "jobs: /   - name: a /     duration: 3",
        "3 / 26 1588 1 / 24 1620 10 / 79 1731 9",
        "Terms / you may, at any time / copy, change, or share it",
        "1 2 3 / 4 5 6 / 7 8 9",
    ],
)
def test_other_files_are_in_no_known_format(read, text):
    with pytest.raises(sk.InputError, match="no known format") as refusal:
        read(text)
    assert "--column" not in str(refusal.value)


@pytest.mark.parametrize(
    "command", ["compare -d lpt", "compare -d lpt -d snpt --show summary", "solve -d lpt"]
)
def test_our_own_output_is_no_problem(cli, write, command):
    name, *options = command.split()
    assert cli(name, write("jobs.txt", "3\n4\n5\n"), "-m", 2, *options, "-o", "out.csv").status == 0
    with pytest.raises(sk.InputError, match="not a problem"):
        sk.read("out.csv", 2)


def test_a_lone_cell_is_judged_by_its_content_and_so_are_three():
    def mostly_numbers(*cells):
        return Column("x", "\0".join(cells), None, None).mostly(str.isdecimal)

    assert [mostly_numbers(*cells) for cells in ("1", "a", "12a", "1ab")] == [1, 0, 1, 0]


def test_links_are_told_from_notes_far_down_a_long_table(write):
    notes = {2501: "job7", 2502: "paint it", 2503: "ask first"}
    rows = [f"job{n},1,{notes.get(n, '')}" for n in range(2600)]
    assert len(sk.read(write("jobs.csv", "\n".join(["id,duration,xyz", *rows])), 2)) == 2600
    rows = [f"job{n},1,{f'job{n - 1}' * (n > 2500)}" for n in range(2600)]
    with pytest.raises(sk.InputError, match="lists other rows' ids"):
        sk.read(write("jobs.csv", "\n".join(["id,duration,xyz", *rows])), 2)


def test_a_start_and_an_end_may_have_different_units(read):
    problem = read("Task,Start (h),End (min) / a,1,90 / b,2,180")
    assert problem.durations.tolist() == [30, 60]
