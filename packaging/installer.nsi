; The per-user installer. release.py defines VERSION, BUNDLE_DIRECTORY, CONTENTS_DIRECTORY, ICON_FILE and OUTPUT_FILE.
; It writes only below the installation directory, and never to the data directory, %LOCALAPPDATA%\posbasket.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
SetCompressorDictSize 32

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include x64.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\posbasket"
!define WINDOW_EXECUTABLE "$INSTDIR\posbasket-window.exe"

Name "posbasket"
OutFile "${OUTPUT_FILE}"
BrandingText "posbasket ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\posbasket"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"

VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "posbasket"
VIAddVersionKey "ProductVersion" "${VERSION}"
VIAddVersionKey "FileDescription" "posbasket installer"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" ""

!define MUI_ICON "${ICON_FILE}"
!define MUI_UNICON "${ICON_FILE}"
!define MUI_WELCOMEPAGE_TEXT "This installs posbasket for you alone. It needs no administrator and no internet.$\r$\n$\r$\nIf you have used posbasket before, your sales and settings are kept."
!define MUI_FINISHPAGE_RUN "${WINDOW_EXECUTABLE}"
!define MUI_FINISHPAGE_RUN_TEXT "Open posbasket"
!define MUI_FINISHPAGE_SHOWREADME
!define MUI_FINISHPAGE_SHOWREADME_TEXT "Put posbasket on the desktop"
!define MUI_FINISHPAGE_SHOWREADME_FUNCTION CreateDesktopShortcut
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your sales, settings and backups are kept."

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running executable cannot be opened for writing. Check that first, so that a removal is never left incomplete.
!macro WaitUntilClosed FILE
    ${DoWhile} ${FileExists} "${FILE}"
        ClearErrors
        FileOpen $0 "${FILE}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "posbasket is open. Close it, then press Retry." /SD IDCANCEL IDRETRY`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

; Delete by name, to preserve any shop file or report that the user saved in the installation directory.
!macro RemoveProgram
    !insertmacro WaitUntilClosed "${WINDOW_EXECUTABLE}"
    !insertmacro WaitUntilClosed "$INSTDIR\posbasket.exe"
    RMDir /r "$INSTDIR\${CONTENTS_DIRECTORY}"
    Delete "${WINDOW_EXECUTABLE}"
    Delete "$INSTDIR\posbasket.exe"
    Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
!macroend

Function .onInit
    ; Qt needs Windows 10 version 1809, which is build 17763.
    ReadRegStr $0 HKLM "Software\Microsoft\Windows NT\CurrentVersion" "CurrentBuildNumber"
    ${If} $0 < 17763
    ${OrIfNot} ${RunningX64}
        MessageBox MB_ICONSTOP "posbasket needs 64-bit Windows 10 (version 1809 or later) or Windows 11." /SD IDOK
        SetErrorLevel 2
        Quit
    ${EndIf}
FunctionEnd

Function CreateDesktopShortcut
    CreateShortcut "$DESKTOP\posbasket.lnk" "${WINDOW_EXECUTABLE}"
FunctionEnd

Section
    !insertmacro RemoveProgram
    SetOutPath "$INSTDIR"
    File /r "${BUNDLE_DIRECTORY}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut "$SMPROGRAMS\posbasket.lnk" "${WINDOW_EXECUTABLE}"

    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "posbasket"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "${WINDOW_EXECUTABLE}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
    ${GetSize} "$INSTDIR\${CONTENTS_DIRECTORY}" "/S=0K" $0 $1 $2
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" $0
SectionEnd

Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\posbasket.lnk"
    Delete "$DESKTOP\posbasket.lnk"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
