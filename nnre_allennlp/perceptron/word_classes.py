"""Small classes of English words. Archives depend on them, so they must never change."""

_WORDS_BY_CLASS = {
    "determiner": "a an the this that these those each every some any no another both all",
    "pronoun": """i you he she it we they me him her them my your his its our their who whom whose
        which what""",
    "preposition": """about above across after against along among around as at before behind
        below between by during for from in inside into near of off on onto outside over per since
        through throughout to toward towards under until upon with within without""",
    "conjunction": "and or but nor although because if though unless when where whereas while",
    "auxiliary": """am is are was were be been being has have had do does did will would shall
        should can could may might must""",
    "reporting verb": """say says said told added asked announced reported noted wrote explained
        according""",
    "number": """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
        ninety dozen half hundred thousand million billion trillion""",
    "month": """january february march april june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec""",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday today yesterday tomorrow",
    "time unit": """second seconds minute minutes hour hours day days week weeks month months year
        years decade decades century centuries""",
    "clock": "a.m p.m gmt utc est edt cst cdt mst mdt pst pdt noon midnight",
    "unit": """percent inch inches foot feet yard yards mile miles meter meters metre metres
        kilometer kilometers centimeters km cm mm mph acre acres hectare hectares ounce ounces pound
        pounds ton tons tonnes gram grams kilogram kilograms kg gallon gallons liter liters barrel
        barrels degree degrees dollar dollars cent cents euros yen francs rubles""",
    "direction": """north south east west northeast northwest southeast southwest northern southern
        eastern western northeastern northwestern southeastern southwestern central""",
    "honorific": """mr mrs ms miss dr prof sir lady lord rev sen rep gov gen col maj capt lt sgt adm
        cmdr king queen prince princess pope""",
    "role": """president chairman chairwoman chief director secretary minister premier chancellor
        governor mayor senator judge justice attorney ambassador commissioner commander officer
        official spokesman spokeswoman spokesperson leader head manager executive founder professor
        analyst economist scientist researcher engineer editor correspondent coach deputy vice""",
    "organization": """inc corp co ltd llc plc company corporation group bank airlines industries
        agency administration association authority board bureau center centre church club college
        commission committee congress council court department federation foundation fund hospital
        institute laboratory league ministry museum network office organization parliament party
        press radio school senate service services society television union university army navy""",
    "geographic noun": """city town village county province state states district region republic
        island islands isle river lake sea ocean gulf bay beach coast cape peninsula valley canyon
        desert forest mount mountain mountains hill hills park street avenue road square port fort
        san santa""",
    "country": """afghanistan albania algeria angola argentina armenia australia austria azerbaijan
        bahamas bahrain bangladesh belarus belgium bolivia bosnia botswana brazil britain bulgaria
        burma cambodia cameroon canada chad chile china colombia congo croatia cuba cyprus
        czechoslovakia denmark ecuador egypt england estonia ethiopia finland france germany ghana
        greece guatemala haiti honduras hungary iceland india indonesia iran iraq ireland israel
        italy jamaica japan jordan kazakhstan kenya korea kuwait laos latvia lebanon liberia libya
        lithuania luxembourg malaysia mali mexico moldova mongolia morocco mozambique myanmar
        namibia nepal netherlands nicaragua niger nigeria norway oman pakistan panama paraguay peru
        philippines poland portugal qatar romania russia rwanda scotland senegal serbia singapore
        slovakia slovenia somalia spain sudan sweden switzerland syria taiwan tajikistan tanzania
        thailand tunisia turkey uganda ukraine uruguay uzbekistan venezuela vietnam wales yemen
        yugoslavia zambia zimbabwe u.s u.k usa ussr africa america antarctica asia europe""",
    "state": """alabama alaska arizona arkansas california carolina colorado connecticut dakota
        delaware florida georgia hampshire hawaii idaho illinois indiana iowa jersey kansas kentucky
        louisiana maine maryland massachusetts michigan minnesota mississippi missouri montana
        nebraska nevada ohio oklahoma oregon pennsylvania tennessee texas utah vermont virginia
        washington wisconsin wyoming york ala ariz ark calif colo conn d.c fla ga ill ind kan ky md
        mass mich minn mo mont n.c n.d n.h n.j n.m n.y neb nev okla ore pa r.i s.c s.d tenn va vt
        w.va wash wis wyo""",
    "nationality": """afghan african american arab argentine asian australian austrian belgian
        brazilian british canadian chinese colombian cuban czech danish dutch egyptian english
        european finnish french german greek hungarian indian indonesian iranian iraqi irish israeli
        italian japanese korean lebanese mexican nigerian norwegian pakistani palestinian polish
        portuguese russian saudi scottish soviet spanish swedish swiss syrian thai turkish ukrainian
        vietnamese""",
}
CLASS_BY_WORD = {word: name for name, words in _WORDS_BY_CLASS.items() for word in words.split()}


def get_word_class(word: str) -> str:
    """Return the class of `word`, ignoring case and a final period, or "" if it has none."""
    return CLASS_BY_WORD.get(word.lower().removesuffix("."), "")
