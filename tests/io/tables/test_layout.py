import datetime

import openpyxl
import pytest

import schedkit as sk

JOBS = {"007": 1.5, "é b": 1200, "x": 3}


def jobs(file, **options):
    problem = sk.read(file, 2, **options)
    return dict(zip(problem.ids, problem.durations.tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,duration\n007,1.5\né b,1200\nx,3\n",
        "\ufeffID,Duration\r\n007,1.5\r\né b,1200\r\nx,3",
        "id,time\r007,1.5\ré b,1200\rx,3\r",
        "task;Run time (s)\n007;1,5\né b;1.200\nx;3\n",
        "sep=;\nid;duration\n007;1,5\né b;1 200\nx;3\n",
        "job\tseconds\n007\t1.5\né b\t1,200\nx\t3\n",
        "id|duration\n007|1.5\né b|1.2e3\nx|3\n",
        'id   duration\n007   1.5\n"é b"  1200\nx 3\n',
        "Time, by job\n\n,,\n Name , DURATION ,\n 007 , 1.5 ,\n\né b,1200,\n,,\nx,3,\n\n",
        "Duration\nid,duration\n007,1.5\né b,1200\nx,3\n",
        '# made by hand\nnote,duration,cost,id\n"a, ""b""\nc",1.5,9,007\n,1200,9,é b\n,3,9,x\n',
        "id,duration\n007,0:00:01.5\né b,0:20:00\nx,0:00:03\n",
        '"id"  , "duration" \n"007" , 1.5\n"é b" , "1200" \n"x"   , 3\n',
        "Aufgabe,duration\n007,1.5\né b,1200\nx,3\n",
        "id,duration\n007,1.5 min\né b,1200 min\nx,3 min\n",
    ],
)
def test_a_job_list_as_people_save_it(write, text):
    assert jobs(write("jobs.csv", text)) == JOBS


@pytest.mark.parametrize("text", ["2\n3.5\n4\n", "My jobs\n\n2\n3,5\n4", "duration\n2\n3,5\n4\n"])
def test_one_number_a_line(write, text):
    assert jobs(write("jobs", text)) == {"0": 2, "1": 3.5, "2": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,time\na,3\nb,\n", "line 3, task 'b'.*missing"),
        ("id,time\na,3\nb\n", "line 3, task 'b'.*missing"),
        ("id,time\na,x\nb,3\n", "line 2, task 'a'.*not a number"),
        ("id,time\na,-5\n", "task 'a'.*'-5'"),
        ("id,time\na,nan\n", "task 'a'.*'nan'"),
        ("id,time\na,1_0\n", "not a number"),
        ("id,time\na,1\n\na,2\n", "line 4 repeats the id 'a' of line 2"),
        ("id,time\na,1\n,2\n", "line 3 has no id"),
        ("id,time,duration\na,1,2\n", "'time' and 'duration'.*--column"),
        ("id,time,seconds\na,10:30:00,2\n", "'time' and 'seconds'"),
        ("id,foo\na,1\n", "'foo'.*--column"),
        ('id,time\na,"1,234"\n', "ambiguous.*--decimal"),
        ("id;time\na;1.234\n", "ambiguous.*--decimal"),
        ("id;time\na;1,5\nb;2.5\n", "line 3.*one mark"),
        ("id,time\na,1:30\n", "ambiguous.*time=h:mm"),
        ("id,time\na,1:30:00\nb,5\n", "line 3.*h:mm:ss"),
        ("id,time\na,5 h\nb,5 days\n", "line 3.*one unit.*--shift"),
        ("id,time\na,1\nb,2\nTotal,3\n", "line 4.*'Total'.*--sums leave"),
        ("id,time\na,1\nb,2\nTotal time,3\n", "line 4.*'Total time'"),
        ("id,time\na,1,5\n", "line 2 has more cells"),
        ('id,time,note\na,1,"oops\nb,2,\n', "line 2.*quotes"),
        ("z,9\nid,time\na,1\n", "line 1 looks like data"),
        ("1,5\n2,5\n", "one number or several columns"),
        ("100 200 300\n400 500 600\n", "one number or several columns"),
        ("3..5\n2\n", "line 1"),
        ("id,time\n", "no rows"),
        ("id\n1\n2\n", "no duration column"),
        ("", "no readable rows"),
        ("id,time\né,1\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("id,time,preds\na,1,\nb,1,z\n", "line 3, task 'b': 'z'"),
        ("id,time,preds\na,1,b\nb,1,a\n", "cycle: a -> b -> a"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(write, text, message):
    with pytest.raises(sk.InputError, match=f"(?s)jobs.csv: .*{message}"):
        jobs(write("jobs.csv", text))


def test_ids_and_durations_need_no_header(write):
    assert jobs(write("jobs", "Jobs for May\na,1.5\nb,2\n")) == {"a": 1.5, "b": 2}


def test_options_settle_ambiguity(write):
    file = write("jobs.csv", 'id,time,duration,x\na,1,"1,234",-2\n')
    assert jobs(file, column="Duration", decimal="comma") == {"a": 1.234}
    assert jobs(file, column="duration", decimal="point") == {"a": 1234}
    assert sk.read(file, 1, column="time", features=["X", "time"]).features.tolist() == [[-2, 1]]


@pytest.mark.parametrize("cell", ["a:2;b c", '"a(2), b c"', '"b c|a: 2"', '"a(2,0); b c"'])
def test_a_column_of_predecessors(write, cell):
    problem = sk.read(write("g.csv", f"id,time,Depends on\nd,1,{cell}\na,1,-\nb c,1\n"), 2)
    assert problem.edges == [(1, 0, 2), (2, 0, 0)]


def test_a_workbook(write):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Jobs")
    for row in [["Plan"], [], [None, "ID", "Duration"], *([None, *job] for job in JOBS.items())]:
        sheet.append(row)
    book.save("jobs.xlsx")
    assert jobs("jobs.xlsx") == JOBS
    clock = book.create_sheet("Clock")
    for row in ["id", "time"], [1, datetime.time(1, 30)], [2, datetime.timedelta(hours=25)]:
        clock.append(row)
    book.save("jobs.xlsx")
    assert jobs("jobs.xlsx", sheet="Clock") == {"1": 1.5, "2": 25}
    with pytest.raises(sk.InputError, match="--sheet"):
        jobs("jobs.xlsx")
